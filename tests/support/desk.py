"""A folder in which a test runs the product as a user would."""

import json
import os
import shlex

from . import stand_in
from .tools import BUILD, FIXTURES, run

COMMAND = shlex.split(os.environ.get("MAP2DWARF", str(BUILD / "map2dwarf")))
IS_WINDOWS = COMMAND[0] == "wine"


def origin(file, line):
    """How a message about a line of a file starts. The Windows build writes it for MSBuild."""
    return f"{file}({line}): " if IS_WINDOWS else f"map2dwarf: {file}:{line}: "


class Desk:
    def __init__(self, path):
        self.path = path

    def __truediv__(self, name):
        return self.path / name

    def put(self, name, data):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def pair(self, fixture="demo/shop", image="app.exe", adjust=lambda blueprint: None):
        """A fixture's map beside an image that matches it. Returns the image's path."""
        text = (FIXTURES / f"{fixture}.map").read_bytes()
        blueprint = stand_in.blueprint(text)
        adjust(blueprint)
        self.put(os.path.splitext(image)[0] + ".map", text)
        return self.put(image, blueprint.build())

    def edit(self, name, old, new):
        data = (self.path / name).read_bytes()
        assert old in data
        self.put(name, data.replace(old, new))

    def files(self):
        return {str(path.relative_to(self.path)): path.read_bytes()
                for path in self.path.rglob("*") if path.is_file()}

    def run(self, *words, **options):
        return run(*COMMAND, *words, cwd=self.path, **options)

    def ok(self, *words, **options):
        done = self.run(*words, **options)
        assert done.returncode == 0, done
        return done

    def objects(self, *words, **options):
        return [json.loads(row) for row in self.ok(*words, "--json", **options).stdout.splitlines()]

    def lookup(self, name, rvas, *words):
        """The product's own answers, in the form that the other readers give."""
        rows = self.objects("lookup", name, "--rva", *words,
                            stdin="".join(f"{rva:x}\n" for rva in rvas))
        return [(row["routine"] or "-", f"{row['file']}:{row['line']}" if row["file"] else "-")
                for row in rows]

    def refuses(self, *words, saying, status=1, **options):
        """The run fails with these words and a remedy, and leaves every file as it was."""
        before = self.files()
        done = self.run(*words, **options)
        assert done.returncode == status, done
        for phrase in [saying] if isinstance(saying, str) else saying:
            assert phrase in done.stderr, done
        assert "error: " in done.stderr and "\n  " in done.stderr, done
        assert self.files() == before
        return done
