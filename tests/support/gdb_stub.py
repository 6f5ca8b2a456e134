"""A stopped x86 process for `target remote | python3 gdb_stub.py STATE`.

Each line of STATE is JSON: registers in gdb's order, and memory as hexadecimal bytes by address.
The first holds until `monitor N` chooses another."""

import json
import sys
from pathlib import Path


def read_memory(state, start, size):
    content = bytearray(size)
    for address, data in state["memory"].items():
        first = max(start, int(address))
        piece = bytes.fromhex(data[2 * (first - int(address)):][:2 * max(start + size - first, 0)])
        content[first - start:first - start + len(piece)] = piece
    return content[:size]


def answer(packet, state):
    if packet == "?":
        return "S05"
    if packet == "g":
        words = b"".join(value.to_bytes(4, "little") for value in state["registers"])
        return words.ljust(64, b"\0").hex()
    if packet.startswith("m"):
        return read_memory(state, *(int(part, 16) for part in packet[1:].split(","))).hex()
    return "OK" if packet.startswith(("H", "D", "qRcmd")) else ""


def main():
    states = [json.loads(row) for row in Path(sys.argv[1]).read_text().splitlines()]
    state, packet = states[0], ""
    while character := sys.stdin.read(1):
        if character == "#":
            if packet.startswith("qRcmd,"):
                state = states[int(bytes.fromhex(packet[6:]))]
            reply = answer(packet, state)
            print(f"+${reply}#{sum(reply.encode()) & 255:02x}", end="", flush=True)
        packet = "" if character == "$" else packet + character


if __name__ == "__main__":
    main()
