"""Names and values, as the library takes them."""

from __future__ import annotations

import datetime
import decimal

import numpy as np

from squall._core import VortexLiteral
from squall._errors import ArgumentError

Value = bool | int | float | str | bytes | decimal.Decimal | datetime.date | datetime.time | np.generic

_NANOSECONDS = {"W": 604800 * 10**9, "D": 86400 * 10**9, "h": 3600 * 10**9, "m": 60 * 10**9, "s": 10**9}
_NANOSECONDS |= {"ms": 10**6, "us": 10**3, "ns": 1}


def encoded(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"a name must be a str, but is {text!r}")
    return text.encode(errors="surrogateescape")


def decoded(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def _nanoseconds_of(value: datetime.date | datetime.time | np.datetime64) -> int:
    if isinstance(value, np.datetime64):
        unit, count = np.datetime_data(value.dtype)
        if unit in ("Y", "M"):
            value, unit, count = value.astype("datetime64[D]"), "D", 1
        if unit not in _NANOSECONDS or np.isnat(value):
            raise ArgumentError(f"{value!r} is no time that a column can hold")
        return int(value.astype(np.int64)) * count * _NANOSECONDS[unit]
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date(1970, 1, 1), value, None)
    elif not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(value, datetime.time())
    since = value - datetime.datetime(1970, 1, 1, tzinfo=None if value.utcoffset() is None else datetime.timezone.utc)
    # pandas' timestamps are datetimes with nanoseconds.
    return since // datetime.timedelta(microseconds=1) * 1000 + int(getattr(value, "nanosecond", 0))


def literal_of(value: Value) -> VortexLiteral:
    if isinstance(value, datetime.date | datetime.time | np.datetime64):
        return VortexLiteral.time(*divmod(_nanoseconds_of(value), 10**9), isinstance(value, datetime.time))
    if isinstance(value, int | np.integer | np.bool_) and not isinstance(value, np.timedelta64):
        return VortexLiteral.integer(str(int(value)))
    if isinstance(value, float | np.floating):
        return VortexLiteral.real(float(value))
    if isinstance(value, decimal.Decimal):
        return VortexLiteral.decimal(str(value)) if value.is_finite() else VortexLiteral.real(float(value))
    if isinstance(value, str | bytes):
        return VortexLiteral.text(encoded(value) if isinstance(value, str) else value)
    raise TypeError(f"expected a number, a string, bytes, a Decimal, a date or a time, but got {value!r}")
