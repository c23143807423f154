"""One spelling for dates and times, so that a table has the same labels however it was saved."""

import re
from contextlib import suppress
from datetime import datetime
from itertools import product

import pandas as pd
import pyarrow as pa

_NUMERIC = ["%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y"]
_NUMERIC += ["%m-%d-%Y", "%d/%m/%y", "%m/%d/%y"]
_NAMED = ["%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%b %d %Y", "%d %B %Y", "%B %d, %Y"]
_NAMED += ["%A, %B %d, %Y", "%A, %d %B %Y"]
_CLOCKS = ["%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p"]
_FORMATS = [
    *(" ".join(parts).strip() for parts in product(_NUMERIC + _NAMED, ["", *_CLOCKS])),
    "%Y-%m-%dT%H:%M:%S",
    "%Y-%m-%d %H:%M",
    *_CLOCKS[2:],
]
_MAY_BE_DATE = re.compile(r"\d{4}[/.]\d|\dT\d|[\w,][-/. ]\d{4}|\d[-/]\w+[-/]\d\d|:\d\d [AP]M")


def iso_dates(cells: pa.Array) -> pd.Series | None:
    """As 2024-02-13 or 2024-02-13 08:30:00, if all are dates and can be read in just one way."""
    readings: list[pd.Series] = []
    first = "".join(cells.drop_null()[:1].to_pylist())
    for form in _FORMATS if _MAY_BE_DATE.search(first) else ():
        with suppress(ValueError):
            datetime.strptime(first, form)
            words = cells.to_pandas()
            text = pd.to_datetime(words, format=form).astype(str).where(words.notna())
            clock = text.str[11 : 19 if "%S" in form else 16]
            readings.append(clock if form in _CLOCKS else text.str.removesuffix(" 00:00:00"))
    return readings[0] if readings and all(map(readings[0].equals, readings)) else None
