"""Makes files that no writer makes on request: slices, junk under nulls, rare encodings and odd layouts.

It shares no code with Squall, and vortex-data reads the same files in the tests.
"""

import dataclasses
import struct

import flatbuffers
import numpy as np

PTYPES = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]
ORDER = np.array([0, 4, 2, 6, 1, 5, 3, 7])


def ptype(values):
    return PTYPES.index(np.dtype(getattr(values, "dtype", values)).str[1:])


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def message(**fields):
    """Its arguments are named as t1, t2 and so on, for their tags."""
    parts = []
    for name, value in fields.items():
        key = int(name[1:]) << 3
        is_bytes = isinstance(value, bytes)
        parts += [_varint(key | 2), _varint(len(value)), value] if is_bytes else [_varint(key), _varint(int(value))]
    return b"".join(parts)


def scalar(value):
    if value is None:
        return message(t1=0)
    if isinstance(value, np.floating):
        return (b"\x2d" if value.itemsize == 4 else b"\x31") + value.tobytes()
    if isinstance(value, np.unsignedinteger):
        return message(t4=value)
    return message(t3=2 * int(value) if value >= 0 else -2 * int(value) - 1)


@dataclasses.dataclass
class Node:
    id: str
    metadata: bytes = b""
    buffers: tuple = ()
    children: tuple = ()


def _validity(valid):
    return () if valid is None else (valid if isinstance(valid, Node) else bitmap(valid),)


def primitive(values, valid=None):
    return Node("vortex.primitive", b"", (values.tobytes(),), _validity(valid))


def bitmap(values, offset=0):
    bits = np.packbits(np.concatenate([np.ones(offset, bool), values]), bitorder="little")
    return Node("vortex.bool", message(t1=offset), (bits.tobytes(),))


def _positions(bits):
    """Where each row of each lane is in a block."""
    rows = np.arange(bits)[:, None]
    return 16 * ORDER[rows // 8] + 128 * (rows % 8) + np.arange(1024 // bits)


def patches(rows, values, offset=0, index_type="u4"):
    """The message, and the children."""
    indices = (np.asarray(rows) + offset).astype(index_type)
    return message(t1=len(indices), t2=offset, t3=ptype(indices)), (primitive(indices), primitive(values))


def alp(integers, up, down, patched):
    """The integers times 10**up and 10**-down."""
    own, children = patched
    return Node("vortex.alp", message(t1=down, t2=up, t3=own), (), (integers, *children))


def bitpacked(values, width, offset=0, valid=None, patch_offset=0):
    """What does not fit becomes a patch. The rows outside the slice are all ones."""
    size = values.itemsize
    unsigned = values.view(f"u{size}")
    after = -(offset + len(values)) % 1024
    blocks = np.pad(unsigned, (offset, after), constant_values=np.iinfo(f"u{size}").max).reshape(-1, 1024)
    lanes = np.ascontiguousarray(blocks[:, _positions(8 * size)].transpose(0, 2, 1))
    bits = np.unpackbits(lanes[..., None].view("u1"), axis=-1, bitorder="little")[..., :width]
    words = np.packbits(bits.reshape(*lanes.shape[:2], -1), axis=-1, bitorder="little")
    packed = np.ascontiguousarray(words).view(f"u{size}").transpose(0, 2, 1).tobytes() if width else b""
    metadata, children = message(t1=width, t2=offset), ()
    if len(wide := np.flatnonzero(unsigned > 2**width - 1)):
        own, children = patches(wide, values[wide], patch_offset)
        metadata += message(t3=own)
    return Node("fastlanes.bitpacked", metadata, (packed,), children + _validity(valid))


def frame_of_reference(reference, child):
    return Node("fastlanes.for", scalar(reference), (), (child,))


def sequence(base, step):
    return Node("vortex.sequence", message(t1=scalar(base), t2=scalar(step)))


def dictionary(codes, values, count, code_type, has_null_codes=False):
    return Node("vortex.dict", message(t1=count, t2=ptype(code_type), t3=has_null_codes), (), (codes, values))


def run_end(ends, values, offset=0):
    return Node("vortex.runend", message(t1=ptype(ends), t2=len(ends), t3=offset), (), (primitive(ends), values))


def sparse(fill, rows, values, offset=0):
    own, children = patches(rows, values, offset)
    return Node("vortex.sparse", message(t1=own), (scalar(fill),), children)


def chunked(chunks, lengths):
    return Node("vortex.chunked", children=(primitive(np.cumsum([0, *lengths]).astype("u8")), *chunks))


def transposition():
    """The row of its block that each stored position holds."""
    j = np.arange(1024)
    return 64 * (j % 16) + 8 * ORDER[j // 16 % 8] + j // 128


def delta(values, offset=0, encode=primitive):
    bits = 8 * values.itemsize
    stored = np.pad(values, (offset, -(offset + len(values)) % 1024), "edge").reshape(-1, 1024)[:, transposition()]
    lanes = stored[:, _positions(bits)]
    deltas = np.empty_like(stored)
    deltas[:, _positions(bits)] = np.diff(lanes, axis=1, prepend=lanes[:, :1])
    children = (primitive(lanes[:, 0].ravel()), encode(deltas.ravel()))
    return Node("fastlanes.delta", message(t1=deltas.size, t2=offset), (), children)


def rle(values, offset=0, valid=None, first_start=0):
    """Blocks of one value, and null rows, get junk for indices."""
    padding = (offset, -(offset + len(values)) % 1024)
    blocks = np.pad(values, padding, "edge").reshape(-1, 1024)
    is_new = np.pad(blocks[:, 1:] != blocks[:, :-1], ((0, 0), (1, 0)), constant_values=True)
    counts = is_new.sum(axis=1)
    indices = np.where(counts[:, None] == 1, 5, np.cumsum(is_new, axis=1) - 1).ravel().astype("u2")
    if valid is not None:
        valid = np.pad(valid, padding, constant_values=True)
        indices[~valid] = 60000
    starts = (np.cumsum(counts) - counts + first_start).astype("u4")
    metadata = message(t1=counts.sum(), t2=len(indices), t3=1, t4=len(starts), t5=2, t6=offset)
    return Node(
        "fastlanes.rle", metadata, (), (primitive(blocks[is_new]), primitive(indices, valid), primitive(starts))
    )


@dataclasses.dataclass
class Layout:
    id: str
    rows: int
    children: tuple = ()
    metadata: bytes = b""
    array: Node | None = None


def flat(array, rows):
    return Layout("vortex.flat", rows, array=array)


def _table(builder, *fields):
    """A field is None, or an offset, or a pair of the builder's name for a scalar type and a value."""
    builder.StartObject(len(fields))
    for slot, field in enumerate(fields):
        if isinstance(field, tuple):
            getattr(builder, f"Prepend{field[0]}Slot")(slot, field[1], 0)
        elif field is not None:
            builder.PrependUOffsetTRelativeSlot(slot, field, 0)
    return builder.EndObject()


def _offsets(builder, items):
    builder.StartVector(4, len(items), 4)
    for item in reversed(items):
        builder.PrependUOffsetTRelative(item)
    return builder.EndVector()


def _structs(builder, layout, rows):
    size = struct.calcsize(layout)
    builder.StartVector(size, len(rows), min(size, 8))
    for byte in reversed(b"".join(struct.pack(layout, *row) for row in rows)):
        builder.PrependUint8(byte)
    return builder.EndVector()


def _finished(make):
    builder = flatbuffers.Builder()
    builder.Finish(make(builder))
    return bytes(builder.Output())


def _type(builder, kind):
    """A dict is a structure, which is nullable if it has the key None; a list is a list. All else is nullable."""
    if isinstance(kind, dict):
        fields = {name: own for name, own in kind.items() if name is not None}
        names = _offsets(builder, [builder.CreateString(name) for name in fields])
        types = _offsets(builder, [_type(builder, own) for own in fields.values()])
        tag, own = 7, _table(builder, names, types, ("Bool", None in kind))
    elif isinstance(kind, list):
        tag, own = 8, _table(builder, _type(builder, kind[0]), ("Bool", True))
    elif kind in ("bool", "string", "variant"):
        tag, own = {"bool": 2, "string": 5, "variant": 11}[kind], _table(builder, ("Bool", True))
    else:
        tag, own = 3, _table(builder, ("Uint8", ptype(kind)), ("Bool", True))
    return _table(builder, ("Uint8", tag), own)


class _Writer:
    def __init__(self, pads):
        self.bytes, self.pads = bytearray(b"VTXF"), pads
        self.segments, self.encodings, self.layouts = [], {}, {}

    def pad(self):
        count = -len(self.bytes) % 16 if self.pads else 1
        self.bytes += bytes(count)
        return count

    def node(self, builder, node, buffers):
        own = []
        for buffer in node.buffers:
            own.append((len(buffers),))
            buffers.append((self.pad(), 4 * self.pads, 0, len(buffer)))
            self.bytes += buffer
        children = _offsets(builder, [self.node(builder, child, buffers) for child in node.children])
        number = ("Uint16", self.encodings.setdefault(node.id, len(self.encodings)))
        return _table(builder, number, builder.CreateByteVector(node.metadata), children, _structs(builder, "<H", own))

    def segment(self, array):
        self.pad()
        start, buffers = len(self.bytes), []
        tree = _finished(lambda b: _table(b, self.node(b, array, buffers), _structs(b, "<HBBI", buffers)))
        self.pad()
        self.bytes += tree + struct.pack("<I", len(tree))
        self.segments.append((start, len(self.bytes) - start, 4 * self.pads, 0, 0))
        return [(len(self.segments) - 1,)]

    def layout(self, builder, layout):
        segments = _structs(builder, "<I", self.segment(layout.array) if layout.array else [])
        children = _offsets(builder, [self.layout(builder, child) for child in layout.children])
        number = ("Uint16", self.layouts.setdefault(layout.id, len(self.layouts)))
        metadata = builder.CreateByteVector(layout.metadata)
        return _table(builder, number, ("Uint64", layout.rows), metadata, children, segments)

    def footer(self, builder):
        ids = [
            _offsets(builder, [_table(builder, builder.CreateString(id)) for id in own])
            for own in (self.encodings, self.layouts)
        ]
        return _table(builder, *ids, _structs(builder, "<QIBBH", self.segments))

    def place(self, builder, part):
        self.bytes += part
        return _table(builder, ("Uint64", len(self.bytes) - len(part)), ("Uint32", len(part)), ("Uint8", 3))


def build(kind, layout, pads=True):
    writer = _Writer(pads)
    parts = [
        _finished(lambda b: _type(b, kind)),
        _finished(lambda b: writer.layout(b, layout)),
        _finished(writer.footer),
    ]

    def postscript(builder):
        of_type, of_layout, of_footer = (writer.place(builder, part) for part in parts)
        return _table(builder, of_type, of_layout, None, of_footer)

    tail = _finished(postscript)
    return bytes(writer.bytes + tail + struct.pack("<HH", 1, len(tail)) + b"VTXF")


def one_column(kind, layout, rows=None, pads=True):
    """A file with the column "x"."""
    layout = flat(layout, rows) if isinstance(layout, Node) else layout
    return build({"x": kind}, Layout("vortex.struct", layout.rows, (layout,)), pads)
