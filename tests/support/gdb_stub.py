"""A stopped x86 process for `target remote | python3 gdb_stub.py STATE`.

STATE is a JSON file: registers in gdb's order, and memory as hexadecimal bytes by address."""

import json
import sys
from pathlib import Path


def answer(packet, registers, memory):
    if packet == "?":
        return "S05"
    if packet == "g":
        return b"".join(value.to_bytes(4, "little") for value in registers).ljust(64, b"\0").hex()
    if packet.startswith("m"):
        start, size = (int(part, 16) for part in packet[1:].split(","))
        return bytes(memory.get(start + i, 0) for i in range(size)).hex()
    return "OK" if packet[:1] in ("H", "D") else ""


def main():
    state = json.loads(Path(sys.argv[1]).read_text())
    memory = {int(start) + i: byte for start, data in state["memory"].items()
              for i, byte in enumerate(bytes.fromhex(data))}
    packet = ""
    while character := sys.stdin.read(1):
        if character == "#":
            reply = answer(packet, state["registers"], memory)
            print(f"+${reply}#{sum(reply.encode()) & 255:02x}", end="", flush=True)
        packet = "" if character == "$" else packet + character


if __name__ == "__main__":
    main()
