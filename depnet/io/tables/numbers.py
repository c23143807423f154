"""Numbers as people type them: 45%, 80 °C, 0,5, 1.2k, 2×10⁻³, <5, 12.1 ± 0.3 or 71 (impure)."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from numbers import Number
from typing import NamedTuple

import numpy as np

from depnet.io.tables.rows import option

#: The units that a spreadsheet itself understands, and that often stand beside bare numbers.
SYMBOLS = ("%", "$", "€", "£", "¥", "₹", "R$", "CHF", "USD", "EUR", "GBP", "‰")

_WRITTEN = re.compile(
    r"""(?P<rough>[<>≤≥~≈]=?|ca\.?|about|approx\.?)?\s*
    (?P<sign>[+\-−–]?)(?:(?P<currency>[$€£¥₹]|R\$|CHF|USD|EUR|GBP)\s*(?P<minus>[\-−]?))?
    (?P<digits>\d(?:[\d.,]|[\s'’](?=\d{3}(?!\d)))*|[.,]\d+)(?P<exponent>e[+\-]?\d{1,4})?
    \s*(?P<unit>[^\d\s(±*?+\-–.,¼½¾⅓⅔⅛⁻⁰¹²³⁴-⁹][^\d(±*?+]*?)??
    \s*(?P<remark>(?:±|\+/?-).*|\(.*\)|[*?]+)?""",
    re.VERBOSE | re.IGNORECASE,
)
_NOT_FINITE = re.compile(r"[+\-]?(inf|infinity|nan)", re.IGNORECASE)
# An accountant's minus. A plain (85) is more often a remark.
_DEBIT = re.compile(r"^(?=.*([$€£¥₹]|[.,]\d\d))([$€£¥₹]?) *\(([^()]+)\)$")
_NIL = re.compile(r"^([$€£¥₹]) *-$|^- *([$€£¥₹])$")
_FRACTION = re.compile(r"^(-?)(\d+) +(\d+)/([1-9]\d*)$")  # 1/2 alone may be a date, or a ratio
_POWER_OF_TEN = re.compile(r"(?<=\d)\s*[x×*·]\s*10(?:\^|\*\*|(?=[⁻⁰¹²³⁴-⁹]))([-−⁻+]?[\d⁰¹²³⁴-⁹]+)")
_RAISED = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_LONGEST = 400
_FORMS = {
    mark: re.compile(rf"([0-9]*|[1-9]\d{{0,2}}([{other}]\d{{3}})+)([{mark}][0-9]*)?")
    for mark, other in (".,", ",.")
}


class Quantity(NamedTuple):
    """`plain` is the number as a program writes it. The `remark` is such as <, ± 3 or (impure)."""

    plain: str
    unit: str = ""
    remark: str = ""

    @property
    def number(self) -> float:
        return float(self.plain)


class AmbiguousNumberError(ValueError):
    """Guessing would give a wrong number, so the whole table is refused."""


def quantity(cell: object, decimal: str | None) -> Quantity | None:
    """None for a cell that is no number. `decimal` settles only what could be read both ways.

    >>> quantity("~1.234,5 mg", None)
    Quantity(plain='1234.5', unit='mg', remark='~')
    """
    if isinstance(cell, Number | np.bool_) and not isinstance(cell, complex):
        return Quantity(repr(float(cell)))  # type: ignore[arg-type]
    if not isinstance(cell, str):
        return None
    match, digits, marks = parts_of(cell)
    if not match or not marks:
        return Quantity(cell) if _NOT_FINITE.fullmatch(cell) else None
    if len(marks) == 2 and "," in digits and decimal is None:
        raise AmbiguousNumberError(
            f"{cell!r} may have a decimal mark or a thousands separator. "
            f"Give {option('decimal', ',')} or {option('decimal', '.')}."
        )
    mark = marks if len(marks) == 1 else decimal or "."
    plain = digits.replace("," if mark == "." else ".", "").replace(",", ".")
    plain = "-" * bool(match["sign"].strip("+") or match["minus"]) + plain
    plain, unit = plain + (match["exponent"] or ""), match["unit"] or ""
    if unit == "k":  # but K and M are units too
        plain, unit = str(Decimal(plain).scaleb(3)), ""
    unit = "".join((unit or match["currency"] or "").split()).replace("°", "")
    return Quantity(plain, unit, (match["rough"] or "") + (match["remark"] or ""))


def is_number(cell: str) -> bool:
    """Whether a cell is a number with no word beside it, whatever its decimal mark."""
    read = quantity(cell, ".")
    return read is not None and read.unit in ("", *SYMBOLS) and not read.remark


def decimal_marks(cells: Iterable[object]) -> set[str]:
    """Those that the cells show beyond doubt, as 0,5 does and 1,234 does not."""
    return {parts_of(cell)[2] for cell in cells if isinstance(cell, str)} & set(_FORMS)


@lru_cache(1024)
def parts_of(cell: str) -> tuple[re.Match[str] | None, str, str]:
    """The match, its digits, and the decimal marks with which they are a number."""
    text = _DEBIT.sub(r"-\2\3", cell.strip().translate(_FULL_WIDTH)) if len(cell) < _LONGEST else ""
    text = re.sub(r"^([\d.,]+[.,]\d+)-$", r"-\1", _NIL.sub(r"\1\g<2>0", text))  # as ledgers do
    text = _FRACTION.sub(lambda m: f"{m[1]}{int(m[2]) + int(m[3]) / int(m[4])}e0", text)
    match = _WRITTEN.fullmatch(_POWER_OF_TEN.sub(lambda m: "e" + m[1].translate(_RAISED), text))
    if not match:
        return None, "", ""
    digits = re.sub(r"[\s'’]", "", match["digits"])
    marks = "".join(mark for mark, form in _FORMS.items() if form.fullmatch(digits))
    if len(marks) == 2 and match["exponent"]:  # thousands are not grouped before an exponent
        marks = re.sub(r"\d", "", digits) or marks
    return match, digits, marks
