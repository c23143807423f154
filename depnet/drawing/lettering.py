"""Users' names in a picture: short, different from one another, and in a font that has them."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import compress, zip_longest
from typing import Any
from unicodedata import east_asian_width

LONGEST_NAME = 32  # in the widths of a Latin letter


def width(text: str) -> int:
    return sum(1 + (east_asian_width(character) in "WF") for character in text)


def short_names(names: Iterable[object], longest: int = LONGEST_NAME) -> list[str]:
    """Each on one line. Long names that start and end alike show the part in which they differ.

    >>> short_names(["age", "how often do you walk to work", "how often do you cycle to work"], 16)
    ['age', 'how…walk to work', 'how…cycle to wo…']
    """
    texts = ["".join(c if c.isprintable() else " " for c in str(name)) for name in names]
    shown = [_shortened(text, longest) for text in texts]
    alike: dict[str, list[int]] = {}
    for i, text in enumerate(shown):
        alike.setdefault(text, []).append(i)
    for group in alike.values():
        if len(group) == 1:
            continue
        long = [i for i in group if shown[i] != texts[i]]
        for ends in (_from_the_difference, _differences):
            for i, end in zip(group, ends([texts[i] for i in group]), strict=True):
                if i in long:
                    start = _start(texts[i], longest // 4).rstrip() + "…"
                    shown[i] = start + _cut(end, longest - width(start))
            if len({shown[i] for i in group}) == len(group):
                break
    return _numbered(shown)


def _differences(texts: list[str]) -> list[str]:
    """Only the words and numbers that not all the texts have in the same place."""
    words = [re.findall(r"\d+|[^\W\d_]+", text) for text in texts]
    differs = [len(set(place)) > 1 for place in zip_longest(*words)]
    return ["…".join(compress(own, differs)) for own in words]


def _from_the_difference(texts: list[str]) -> list[str]:
    """Each from the word in which they first differ, unless that word is long."""
    first, last = min(texts), max(texts)
    at = next((i for i, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), len(first))
    shared = max(first.rfind(mark, max(at - 8, 0), at) for mark in " _") + 1 or max(at - 2, 0)
    return [text[shared:] for text in texts]


def _start(text: str, room: int) -> str:
    text = text[:room]
    while width(text) > room:
        text = text[:-1]
    return text


def _cut(text: str, room: int) -> str:
    return text if width(text) <= room else _start(text, room - 1) + "…"


def _shortened(text: str, room: int) -> str:
    """Without its middle, since the names of a table's columns often differ at the end."""
    if width(text) <= room:
        return text
    end = _start(text[::-1], room // 3)[::-1]
    return _cut(text, room - width(end)) + end


def _numbered(texts: list[str]) -> list[str]:
    taken, seen, numbered = set(texts), Counter[str](), []
    for text in texts:
        seen[text] += 1
        while seen[text] > 1 and f"{text} ({seen[text]})" in taken:
            seen[text] += 1
        numbered.append(text if seen[text] == 1 else f"{text} ({seen[text]})")
    return numbered


def text_style(texts: Iterable[str]) -> dict[str, Any]:
    """For matplotlib's texts: the fonts that these need, and "$x^$" not read as mathematics."""
    return {"parse_math": False, "usetex": False, "fontfamily": _fonts_for(texts)[0]}


def drawable(names: Iterable[object]) -> list[str]:
    """`short_names`, with its code in place of each character that no installed font has."""
    texts = short_names(names)
    if not (lacking := _fonts_for(texts)[1]):
        return texts
    warnings.warn(
        f"no installed font has {''.join(sorted(lacking))[:10]!r}, so their codes are drawn. "
        "Install a font such as Noto Sans CJK, or export to .svg or .html.",
        stacklevel=2,
    )
    return short_names("".join(f"<{ord(c):X}>" if c in lacking else c for c in t) for t in texts)


def _fonts_for(texts: Iterable[str]) -> tuple[list[str], frozenset[str]]:
    """The user's own families and those that fill their gaps; and what is lacking even then."""
    from matplotlib import rcParams

    characters = frozenset(c for text in texts if not text.isascii() for c in text)
    families, lacking = _fallbacks(tuple(rcParams["font.family"]), characters)
    return list(families), lacking


@cache
def _fallbacks(
    families: tuple[str, ...], lacking: frozenset[str]
) -> tuple[tuple[str, ...], frozenset[str]]:
    from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

    def absent(path: str) -> frozenset[str]:
        try:
            font = get_font(path)
        except (OSError, RuntimeError):  # removed since matplotlib listed it, or only bitmaps
            return lacking
        return frozenset(c for c in lacking if not font.get_char_index(ord(c)))

    for family in families:
        lacking = absent(findfont(FontProperties(family=[family])))
    if lacking:
        _notice_new_fonts()
    plain = [f for f in fontManager.ttflist if f.style == "normal" and "Last" not in f.name]
    for font in sorted(plain, key=lambda f: ("Sans" not in f.name, "Mono" in f.name, f.name)):
        if lacking and font.name not in families and (left := absent(font.fname)) != lacking:
            families, lacking = (*families, font.name), left
    return families, lacking


@cache
def _notice_new_fonts() -> None:
    """matplotlib lists the fonts once, and would miss one that was installed on our advice."""
    from matplotlib.font_manager import findSystemFonts, fontManager

    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, NotImplementedError):
            fontManager.addfont(path)
