"""Types for annotating code that uses Squall."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from squall._core import Dim, Field

__all__ = ["DimLike", "DimsLike", "FieldLike", "Number", "StateLike", "Tendency"]

Number: TypeAlias = bool | int | float | complex | np.number[Any] | np.bool_
"""A number, which takes the dtype of the field that it meets."""

FieldLike: TypeAlias = Field | Number
"""An operand inside a program."""

DimLike: TypeAlias = Dim | str
"""A dimension, or its name."""

DimsLike: TypeAlias = DimLike | Sequence[DimLike]
"""One dimension, or a tuple or list of them."""

StateLike: TypeAlias = Mapping[str, FieldLike]
"""The variables of a column model, by name."""

Tendency: TypeAlias = Callable[[dict[str, Field]], StateLike]
"""A function from a state to a field for some or all of its variables."""
