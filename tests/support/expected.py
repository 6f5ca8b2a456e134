"""The .expect files beside the fixtures, and how far each reader can be held to them."""

from . import readers
from .tools import FIXTURES, llvm, output


def fixtures(*folders):
    return [f"{folder}/{path.stem}" for folder in folders
            for path in sorted((FIXTURES / folder).glob("*.expect"))]


class Expected:
    def __init__(self, fixture):
        rows = (FIXTURES / f"{fixture}.expect").read_text(encoding="utf-8").splitlines()
        self.options = [word for row in rows if row.startswith("# options:")
                        for word in row.split()[2:]]
        facts = [row.split("\t") for row in rows if not row.startswith("#")]
        self.code = {int(rva, 16): (name, place) for rva, name, place in facts if place != "data"}
        self.data = {int(rva, 16): name for rva, name, place in facts if place == "data"}

    def in_pdb(self):
        """A PDB has _ for @, and no mangled C++."""
        names = output(llvm("llvm-cxxfilt"),
                       stdin="".join(f"{name}\n" for name, _ in self.code.values()))
        self.code = {rva: (name.replace("@", "_"), place)
                     for name, (rva, (_, place)) in zip(names.splitlines(), self.code.items())}
        return self

    def assert_found(self, reader, path):
        """Only gdb says "nothing" between routines: the others stretch the one before."""
        wanted = {rva: answer for rva, answer in self.code.items()
                  if answer[0] != "-" or reader is readers.gdb}
        assert dict(zip(wanted, reader(path, list(wanted)))) == wanted

    def assert_found_by_dbghelp(self, path):
        """It makes paths absolute, and lends a line to a routine that has none."""
        wanted = {rva: answer for rva, answer in self.code.items() if answer[1] != "-"}
        answers = readers.dbghelp(path, wanted)
        for (name, place), found in zip(wanted.values(), answers, strict=True):
            assert found[0] == name and found[1].endswith(place)
