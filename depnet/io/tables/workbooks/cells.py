"""A sheet's cells, whichever program saved them, and what each shows."""

import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

#: A line from 1, a column from 0, and the value there.
Cell = tuple[int, int, object]
#: The value of a formula that no program has worked out.
UNCALCULATED = object()

# Text in quotes, an escape, a currency, a colour or the like, padding, AM/PM, or one character.
_TOKEN = re.compile(
    r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|[_*].|am?/pm?|(\[[^\]]*\]|general|.)', re.I
)
_CONDITION = re.compile(r"\[([<>=]+)(-?[\d.]+)\]")
_TESTS = {"<": "lt", "<=": "le", "=": "eq", "<>": "ne", ">=": "ge", ">": "gt"}


class Merge(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int


class Formula(NamedTuple):
    """Where one stands, so that it is not written over."""

    line: int
    column: int


class Sheet(NamedTuple):
    """`cells` are streamed, so that one stray cell far from the table cannot fill the memory."""

    title: str
    is_visible: bool
    cells: Callable[[], Iterator[Cell | Merge | Formula]]


class Formatted(NamedTuple):
    """A number, a datetime or a timedelta, with its number format in Excel's notation."""

    value: Any
    code: str


def elements(path: Path, member: str, row_tag: str) -> Iterator[Element]:
    """Each element of a zipped XML file, as it ends. Rows are emptied once they have been seen."""
    with ZipFile(path) as archive, archive.open(member) as content:
        for _, element in iterparse(content):
            yield element
            if element.tag.endswith("}" + row_tag):
                element.clear()


def formatted(number: float, code: str, is_1904: bool) -> object:
    """Excel stores a date as a count of days, which only its format tells from a number."""
    if code == "General":
        return number
    pattern = section_of(code, number)[0]
    if re.search(r"[ydhms]", pattern) and not re.search(r"[#?]|general", pattern):
        with suppress(OverflowError):  # such as 20200102, which was typed into a date's cell
            span = timedelta(milliseconds=round(number * 86_400_000))
            if not re.search("[yd]|mmm", pattern) and re.search("[hs[]", pattern):
                return Formatted(span if "[" in pattern else span % timedelta(1), code)
            # Excel counts a 29 February 1900.
            start = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30 + (0 < number < 60))
            return Formatted(start + span, code)
        return number
    return Formatted(number, code)


def shown(cell: object, decimal: str, units: bool = True) -> str:
    """As text, with all of a number's digits and none to spare, and dates in ISO 8601."""
    value, code = cell if isinstance(cell, Formatted) else (cell, "General")
    if isinstance(value, str | bool):
        return value if isinstance(value, str) else str(value).upper()
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, timedelta):
        hours, rest = divmod(abs(value), timedelta(hours=1))
        width = 1 if re.fullmatch(r"(?i)[^h]*h[^h/]*", code) else 2
        clock = f"{'-' * (value.days < 0)}{hours:0{width}}{str(rest)[1:]}"
        return clock if "s" in code.lower() else re.sub(r"(:\d\d):00$", r"\1", clock)
    if not isinstance(value, int | float):
        return ""
    pattern, words = section_of(code, value)
    if not re.search(r"[0#?@]|general", pattern) and re.search(r"\w", words):
        return words  # as in "yes";;"no"
    mask = re.sub(r'[\\"]|;.*', "", code)
    if re.fullmatch(r"\(?0[0() -]*0", mask) and 0 <= value < 10 ** len(pattern) and not value % 1:
        return mask.replace("0", "{}").format(*str(int(value)).zfill(len(pattern)))  # a postcode
    if "%" in pattern:
        value, words = float(Decimal(repr(value)).scaleb(2)), "%"
    if value % 1 and float(f"{value:.15g}") == float(f"{value:.12g}"):
        value = float(f"{value:.12g}")  # 0.1 + 0.2 is 0.3 in any spreadsheet
    # After 0, the words are such as k or M, which the stored number has in it already.
    is_unit = re.fullmatch(r"[^\d\s().,+-][^\d()]*", words) and not pattern.endswith(",")
    unit = "" if not is_unit or words == "k" else words if words == "%" else f" {words}"
    return repr(value).removesuffix(".0").replace(".", decimal) + unit * units


def section_of(code: str, number: float) -> tuple[str, str]:
    """The part of a format that applies to the number: its pattern, and its literal words."""
    sections = _sections(code)
    usual = [(">=" if len(sections) == 2 else ">", "0"), ("<", "0"), None, None]
    for (condition, pattern, words), default in zip(sections[:3], usual, strict=False):
        test = condition or (default if len(sections) > 1 else None)
        if not test or getattr(operator, _TESTS.get(test[0], "eq"))(number, float(test[1])):
            return pattern, words
    return pattern, words


@lru_cache(1000)
def _sections(code: str) -> list[list[Any]]:
    sections: list[list[Any]] = [[None, "", ""]]
    for quoted, escaped, currency, symbol in _TOKEN.findall(code):
        if symbol == ";":
            sections.append([None, "", ""])
        elif condition := _CONDITION.fullmatch(symbol):
            sections[-1][0] = condition.groups()
        elif re.fullmatch(r"(?i)[0#?@%.,/ydhms]|general|\[[hms]+\]", symbol):
            sections[-1][1] += symbol.lower()
        else:
            sections[-1][2] += quoted + escaped + currency + symbol * (symbol in "$€£¥₹ ")
    return [[test, pattern, words.strip(" ()-+")] for test, pattern, words in sections]
