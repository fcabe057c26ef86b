"""Squall's dtypes are NumPy's, under the names that messages and C++ use."""

from typing import Any

import numpy as np

boolean = np.dtype(np.bool_)
i8 = np.dtype(np.int8)
i16 = np.dtype(np.int16)
i32 = np.dtype(np.int32)
i64 = np.dtype(np.int64)
u8 = np.dtype(np.uint8)
u16 = np.dtype(np.uint16)
u32 = np.dtype(np.uint32)
u64 = np.dtype(np.uint64)
f16 = np.dtype(np.float16)
f32 = np.dtype(np.float32)
f64 = np.dtype(np.float64)
c64 = np.dtype(np.complex64)
c128 = np.dtype(np.complex128)

# In the order of C++'s DType.
ALL: tuple[np.dtype[Any], ...] = (boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64, c64, c128)
_NUMBERS = {dtype: number for number, dtype in enumerate(ALL)}


def unsupported(name: object) -> TypeError:
    return TypeError(
        f"Squall has no dtype {name}. It has bool, integers of 8 to 64 bits, float16, float32, float64, complex64 and "
        "complex128; convert the data to one of them."
    )


def number_of(given: Any) -> int:
    if isinstance(given, np.dtype) and (number := _NUMBERS.get(given)) is not None:
        return number
    try:
        dtype = np.dtype(str(given).removeprefix("torch.") if type(given).__module__ == "torch" else given)
    except (TypeError, ValueError):
        raise TypeError(
            f"expected a dtype, such as squall.f32, numpy.float32 or 'float32', but got {given!r}"
        ) from None
    if dtype.kind not in "biufc" or dtype.newbyteorder("=") not in _NUMBERS:
        raise unsupported(dtype)
    return _NUMBERS[dtype.newbyteorder("=")]
