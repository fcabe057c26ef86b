import os
import pathlib
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from support import ROOT

RELEASES = ["current", "2025-11", "2025-05"]


def write_samples(release, folder):
    """Has a release of vortex-data write the samples into `folder`."""
    path = [] if release == "current" else [str(ROOT / "build" / f"vortex-{release}")]
    # It runs none of Squall, and a sanitizer's allocator makes it many times slower.
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    subprocess.run(
        [sys.executable, pathlib.Path(__file__).with_name("vortex_samples.py"), folder],
        env={**environment, "PYTHONPATH": os.pathsep.join([*path, os.environ.get("PYTHONPATH", "")])},
        check=True,
        capture_output=True,
    )


def plain_form(array):
    """The rows as NumPy arrays of bits, so that NaN payloads and the signs of zeros count, and encodings do not."""
    if isinstance(array, pa.ChunkedArray):
        if pa.types.is_dictionary(array.type) or pa.types.is_run_end_encoded(array.type):
            array = array.cast(array.type.value_type)
        array = array.combine_chunks()
    kind = array.type
    valid = np.asarray(array.is_valid()) if len(array) else np.zeros(0, bool)
    if pa.types.is_null(kind):
        return ["null", valid]
    if pa.types.is_struct(kind):
        return [[field.name for field in kind], valid, *map(plain_form, array.flatten())]
    if pa.types.is_nested(kind):
        lengths = np.asarray(pc.list_value_length(array).fill_null(0), np.int64)
        return [getattr(kind, "list_size", "list"), valid, lengths, plain_form(array.flatten())]
    if "string" in str(kind) or "binary" in str(kind):
        return ["string" in str(kind), valid, array.cast(pa.large_binary()).to_pylist()]
    if pa.types.is_decimal(kind):
        return [(kind.precision, kind.scale), valid, array.to_pylist()]
    bits = array if pa.types.is_boolean(kind) else array.view(pa.from_numpy_dtype(f"u{kind.bit_width // 8}"))
    return [str(kind), valid, np.asarray(bits.drop_null())]


def _assert_same_form(got, wanted, name):
    if isinstance(wanted, np.ndarray):
        np.testing.assert_array_equal(got, wanted, err_msg=name, strict=True)
    elif isinstance(wanted, list) and len(wanted) > 1 and isinstance(wanted[1], np.ndarray):
        for own, other in zip(got, wanted, strict=True):
            _assert_same_form(own, other, name)
    else:
        is_same = got == wanted
        assert is_same, f"{name}: {str(got)[:200]} is not {str(wanted)[:200]}"


def assert_same_table(got, wanted):
    got = pa.table(got)
    got.validate(full=True)
    assert (got.column_names, got.num_rows) == (wanted.column_names, wanted.num_rows)
    for name in wanted.column_names:
        _assert_same_form(plain_form(got[name]), plain_form(wanted[name]), name)
