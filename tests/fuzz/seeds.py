"""Writes small files of every encoding into a folder, for the fuzzer to start from: seeds.py FOLDER"""

import pathlib
import sys

import numpy as np

sys.path.append(str(pathlib.Path(__file__).parents[1] / "python"))
import vortex_builder as b
import vortex_samples

folder = pathlib.Path(sys.argv[1])
for kind in vortex_samples.KINDS:
    for nulls, rows, compact in [
        ("none", 1100, False),
        ("most", 3000, False),
        ("runs", 700, False),
        ("some", 300, True),
    ]:
        table = vortex_samples.table(kind, nulls, rows)
        for name in table.column_names:
            if not name.startswith(("int8", "int16", "uint32", "uint64")):
                vortex_samples.write(folder / f"{kind}-{nulls}-{name}", table.select([name]), compact)

values = np.arange(1100, dtype="u2") // 7
valid = values % 5 > 0
arrays = [
    b.delta(values, 9, lambda deltas: b.bitpacked(deltas, 1)),
    b.rle(values, 9, valid),
    b.chunked([b.bitpacked(values[:500], 3, 700), b.primitive(values[500:], valid[500:])], [500, 600]),
]
for number, array in enumerate(arrays):
    (folder / f"rare-{number}").write_bytes(b.one_column("u2", array, len(values)))
