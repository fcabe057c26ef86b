"""Vortex files, decoded on the CPU or the GPU.

file = squall.vortex.open("floats.vortex")
table = file.read(["depth", "salinity"], filter=squall.vortex.col("depth") > 200, device="gpu")
salinity = table["salinity"].fill_null(float("nan"))
"""

from squall.vortex._column import Column, Compressed, Type
from squall.vortex._file import Batches, File, Source, open
from squall.vortex._filter import ColumnName, Filter, col
from squall.vortex._table import Table, write

__all__ = [
    "Batches",
    "Column",
    "ColumnName",
    "Compressed",
    "File",
    "Filter",
    "Source",
    "Table",
    "Type",
    "col",
    "open",
    "write",
]
