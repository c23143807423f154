"""Numbers as people type them: 45%, 80 °C, 0,5, 2×10⁻³, <5, 12.1 ± 0.3 or 71 (impure)."""

from __future__ import annotations

import re
from collections.abc import Iterable
from numbers import Number
from typing import NamedTuple

import numpy as np

_WRITTEN = re.compile(
    r"""(?P<rough>[<>≤≥~≈]=?|ca\.?|about|approx\.?)?\s*(?P<currency>[$€£¥])?\s*
    (?P<sign>[+\-−–]?)(?P<digits>\d(?:[\d.,]|[\s'’](?=\d{3}(?!\d)))*|[.,]\d+)
    (?P<exponent>e[+\-]?\d+)?
    \s*(?P<unit>[^\d\s(±*?+\-–.,][^\d(±*?+]*?)??
    \s*(?:(?:±|\+/?-).*|\(.*\)|[*?]+)?""",
    re.VERBOSE | re.IGNORECASE,
)
_POWER_OF_TEN = re.compile(r"(?<=\d)\s*[x×*·]\s*10(?:\^|\*\*|(?=[⁻⁰¹²³⁴-⁹]))([-−⁻+]?[\d⁰¹²³⁴-⁹]+)")
_RAISED = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_NO_UNIT = set("¼½¾⅓⅔⅛⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LONGEST = 200
_SELF_EVIDENT = ("%", "C", "$", "€", "£")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_FORMS = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}([{other}]\d{{3}})+)([{mark}]\d*)?")
    for mark, other in (".,", ",.")
}


class Quantity(NamedTuple):
    number: float
    unit: str = ""
    #: Whether it was given as a bound or a guess.
    is_rough: bool = False


class AmbiguousNumberError(ValueError):
    """Guessing would give a wrong number, so the whole table is refused."""


def decimal_mark(cells: Iterable[object]) -> str | None:
    """The mark that the cells show, if they agree."""
    marks: set[str] = set()
    for cell in cells:
        if isinstance(cell, str) and (match := _parts(cell)):
            marks.update(_marks_of(_digits(match)))
    return marks.pop() if len(marks) == 1 else None


def quantity(cell: object, decimal: str | None) -> Quantity | None:
    """None for a cell that is no number. `decimal` settles only what could be read both ways."""
    if isinstance(cell, Number | np.bool_) and not isinstance(cell, complex):
        return Quantity(float(cell))  # type: ignore[arg-type]
    if not isinstance(cell, str) or not (match := _parts(cell)):
        return None
    digits = _digits(match)
    if _EITHER_WAY.fullmatch(digits) and not match["exponent"]:
        if "," in digits and decimal is None:
            raise AmbiguousNumberError(
                f"{cell!r} may have a decimal mark or a thousands separator. Write it another "
                "way, or give --decimal."
            )
        mark = decimal or "."
    else:
        mark = next(iter(_marks_of(digits)), "," if "," in digits else ".")
    if not _FORMS[mark].fullmatch(digits):
        return None
    plain = digits.replace("," if mark == "." else ".", "").replace(",", ".")
    number = float(plain + (match["exponent"] or ""))
    unit = "".join((match["unit"] or match["currency"] or "").split()).replace("°", "")
    return Quantity(-number if match["sign"] not in "+" else number, unit, bool(match["rough"]))


def unit_notes(name: str, quantities: Iterable[Quantity | None]) -> list[str]:
    """A unit is passed over, which is right only if all of a column's cells are in the same."""
    given = [each for each in quantities if each]
    units = {each.unit.casefold().rstrip("s.") or each.unit: each.unit for each in given}
    if len(named := [unit for unit in units.values() if unit]) > 1:
        raise AmbiguousNumberError(
            f"column {name!r} has numbers in {named[0]!r} and in {named[1]!r}; use one unit, and "
            "put remarks in brackets or in a column of their own."
        )
    bare = [each.number for each in given if not each.unit]
    if named == ["%"] and any(0 < number < 1 for number in bare) and max(bare) <= 1:
        raise AmbiguousNumberError(
            f"column {name!r} has percentages beside {max(bare):g}, which may be a fraction; "
            "write them all one way."
        )
    if named and bare and named[0] not in _SELF_EVIDENT:
        return [f"In {name!r}, numbers with no unit are taken to be in {named[0]!r} too."]
    return []


def _parts(cell: str) -> re.Match[str] | None:
    if len(cell) > _LONGEST:
        return None
    text = cell.strip().translate(_FULL_WIDTH)
    match = _WRITTEN.fullmatch(_POWER_OF_TEN.sub(lambda m: "e" + m[1].translate(_RAISED), text))
    # In 1½ and 10², what follows the digits is no unit.
    return None if match and (match["unit"] or "")[:1] in _NO_UNIT else match


def _digits(match: re.Match[str]) -> str:
    return re.sub(r"[\s'’]", "", match["digits"])


def _marks_of(digits: str) -> list[str]:
    """The one decimal mark with which these digits are a number, if there is just one."""
    fitting = [mark for mark, form in _FORMS.items() if form.fullmatch(digits)]
    return fitting if len(fitting) == 1 else []
