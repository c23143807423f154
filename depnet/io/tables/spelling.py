"""Write a new number as the others of its column are written."""

import re
from decimal import Decimal

from depnet.io.tables.numbers import parts_of
from depnet.io.tables.workbooks.cells import Formatted, section_of

# A format's last digit before its decimals, and those. Its words and exponent are passed over.
_DECIMALS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|E[+-]0+|(0)(?:\.([0#]*))?(?![0#]|,[0#])')


def written_like(number: float, model: str, decimal: str | None) -> str:
    """With the unit or currency of the `model`, and at least its decimals. No digit is lost.

    >>> written_like(-2.5, "1.200,50 €", ","), written_like(3, "$1", None)
    ('-2,50 €', '$3')
    """
    decimal, text = decimal or ".", repr(number).removesuffix(".0")
    match, digits, _ = parts_of(model)
    if match and match["unit"] == "k":
        match = None
    if "e" not in text:
        whole, _, fraction = text.partition(".")
        if match and not match["exponent"]:
            fraction = fraction.ljust(len(digits.partition(decimal)[2]), "0")
        if decimal == "," and len(fraction) == 3 and 0 < abs(int(whole)) < 1000:
            fraction += "0"  # or it could be read as thousands
        text = f"{whole}.{fraction}".rstrip(".")
    text = text.replace(".", decimal)
    if not match:
        return text
    gap = " " * match.string.endswith(" ", 0, max(match.start("unit"), 0))
    return (match["currency"] or "") + text + gap + (match["unit"] or "")


def stored_like(number: float, model: object, *, shows_all: bool = False) -> object:
    """What a cell in the format of the `model` must store to show the number.

    With `shows_all`, the format gains decimals if it would round the number.

    >>> stored_like(2.25, Formatted(0.05, "0.0%"), shows_all=True)
    Formatted(value=0.0225, code='0.00%')
    """
    if not isinstance(model, Formatted) or not isinstance(model.value, int | float):
        return number
    exact, code = Decimal(repr(number)), model.code
    places = len(f"{exact.normalize():f}".partition(".")[2]) * shows_all

    def widened(found: re.Match[str]) -> str:
        return "0." + "0" * places if found[1] and len(found[2] or "") < places else found[0]

    is_percent = "%" in section_of(code, model.value)[0]
    return Formatted(
        float(exact.scaleb(-2)) if is_percent else number, _DECIMALS.sub(widened, code)
    )
