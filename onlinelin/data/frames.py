"""A pandas, Polars or Arrow table, as cells by column."""

from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np

from onlinelin.data.cells import Column, Frame, Packed
from onlinelin.data.inputs import column_names
from onlinelin.data.vocabulary import Name, plain_name
from onlinelin.errors import InputError


def distinct_names(frame: Any) -> list[Name]:
    """Return the names of a data frame's columns, which must all differ."""
    names = column_names(frame)
    if not set(map(type, names)) <= {str}:
        names = list(map(plain_name, names))
    if len(set(names)) < len(names):
        raise InputError(f"the data frame has two columns named {Counter(names).most_common(1)[0][0]!r}")
    return names


def as_frame(frame: Any) -> Frame:
    """Return a data frame's cells, uncopied where that can be."""
    names = distinct_names(frame)
    if hasattr(type(frame), "iloc"):
        kinds = set(frame.dtypes)
        if len(kinds) == 1 and _is_plain_number(*kinds):
            return Frame(names, Packed(frame.to_numpy()), len(frame))
        return Frame(names, [_from_pandas(series) for _, series in frame.items()], len(frame))
    if hasattr(type(frame), "get_columns"):
        return Frame(names, list(map(_from_polars, frame.get_columns())), len(frame))
    from onlinelin.data import arrow

    return Frame(names, list(map(arrow.whole, frame.columns)), len(frame))


def _is_plain_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def _from_pandas(series: Any) -> Column:
    if _is_plain_number(series.dtype):
        return series.to_numpy()
    import pyarrow as pa

    from onlinelin.data import arrow

    with suppress(pa.ArrowException, UnicodeError, OverflowError, TypeError):
        array = pa.array(series)
        kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
        # Arrow gives Python's objects one type, and would cut the time off a datetime that follows a date.
        is_exact = series.dtype != object or arrow.is_text(kind) or pa.types.is_boolean(kind)
        if is_exact and not isinstance(kind, pa.BaseExtensionType):
            return arrow.whole(array)
    return series.tolist()


def _from_polars(series: Any) -> Column:
    from onlinelin.data import arrow

    return series.to_list() if str(series.dtype) in ("Object", "Int128") else arrow.whole(series.to_arrow())
