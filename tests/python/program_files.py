"""Taking .lw files apart and putting them together, by docs/program-format.md alone."""

import json
import struct
import zlib
from pathlib import Path

from lanewise import _core, _programs

VERSION_1 = Path(__file__).resolve().parents[1] / "data" / "version_1.lw"
PARTS = ["program", "signature", "groups", "arrays", "sizes", "graphs", "trees"]


def bytes_of(program):
    return _core.program_to_bytes(program._handle)


def reloaded(program):
    return _programs.restore(bytes_of(program))


class File:
    """`header` is the container's, and `parts` has the program's own texts, parsed."""

    def __init__(self, data):
        (length,) = struct.unpack("<Q", data[:8])
        self.header, self.data = json.loads(data[8 : 8 + length]), data[8 + length :]
        self.metadata = self.header["__metadata__"]
        self.parts = {name: json.loads(self.metadata[f"lanewise.{name}"]) for name in PARTS}

    def to_bytes(self):
        """With a checksum that fits whatever has been changed."""
        texts = {f"lanewise.{name}": json.dumps(self.parts[name]) for name in PARTS}
        checksum = zlib.crc32("".join(texts.values()).encode())
        self.metadata |= texts | {"lanewise.checksum": f"{checksum:08x}"}
        header = json.dumps(self.header).encode()
        header += b" " * (-(8 + len(header)) % 64)
        return struct.pack("<Q", len(header)) + header + self.data

    def load(self):
        return _programs.restore(self.to_bytes())

    def nodes(self, name=None):
        everyone = (node for graph in self.parts["graphs"] for node in graph["nodes"])
        return [node for node in everyone if name in (None, node[0])]
