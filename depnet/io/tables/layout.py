"""Find where a table starts, and whether its first row names the columns."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import pairwise

from depnet.io.tables.numbers import is_number
from depnet.io.tables.rows import Row, is_comment, listed, option


@dataclass(frozen=True)
class Layout:
    names: list[str] | None  # one per column, blank where the header has none
    first_line: int  # of the data
    width: int
    least_width: int  # a row may leave out the cells after these, which are never used


def find_layout(
    preview: list[Row],
    header: bool | None,
    missing: Collection[str],
    skipped: int | None,
    notes: list[str],
    known_names: Callable[[list[str]], int] | None = None,
) -> Layout:
    """A title is looked for only if the user has not said how many lines are `skipped`.

    known_names: counts the cells of a row that the caller expects in the header.
    """
    if not preview:
        return Layout(None, 1, 0, 0)
    if known_names:
        # Of rows with as many names the fullest, since a title may be just "Yield".
        fits = [(known_names(cells), sum(map(bool, cells))) for _, cells in preview]
        if max(fits)[0]:
            line, names = preview[at := fits.index(max(fits))]
            below = preview[at + 1][0] if preview[at + 1 :] else line + 1
            return Layout(names, below, len(names), 1)  # a run is typed before its result is in
    width = Counter(len(cells) for _, cells in reversed(preview)).most_common(1)[0][0]
    lower_half = [cells for _, cells in preview[len(preview) // 2 :] if len(cells) == width]
    used = [j for j, column in enumerate(zip(*lower_half, strict=True)) if any(column)] or [0]
    start = _title_length(preview, used, width, missing) if skipped is None else 0
    title, table = preview[:start], preview[start:]
    first = table[0][1]
    rows = [cells for _, cells in table[1:] if len(cells) >= used[-1] + 1]

    if header is None:
        header = _is_header(first, rows, missing, notes)
    if title:
        _report_title(title, table[0], header, len(used), notes)
    least_width = max(used[-1] + 1, _span(first))
    if header and len(first) <= used[-1]:
        raise ValueError(
            f"the header at line {table[0][0]} has {len(first)} cells, but rows have {width}. "
            "Name every column or, if that line is a title, give "
            f"{option('skip_rows', table[0][0])}."
        )
    width = max(width, least_width)
    if not header:
        return Layout(None, table[0][0], width, least_width)
    if skipped is None and len(rows) > 2 and _are_units(rows[0], rows[1:], missing):
        notes.append(
            f"skipped the units under the header. To keep them, give "
            f"{option('skip_rows', table[0][0] - 1)}."
        )
        del table[1]
    below = table[1][0] if table[1:] else table[0][0] + 1
    return Layout((first + [""] * width)[:width], below, width, least_width)


def _are_units(cells: list[str], rows: list[list[str]], missing: Collection[str]) -> bool:
    """Whether a row has several words, all of them above columns of numbers."""
    pairs = zip(cells, zip(*rows, strict=False), strict=False)
    words = [(cell, set(below).difference(missing)) for cell, below in pairs if cell not in missing]
    return len(words) > 1 and all(
        not is_number(cell) and (cell in ("-", "[-]") or all(map(is_number, below)))
        for cell, below in words
    )


def _span(cells: list[str]) -> int:
    return max(j for j, cell in enumerate(cells, 1) if cell)


def _title_length(preview: list[Row], used: list[int], width: int, missing: Collection[str]) -> int:
    """How many rows stand above the table: titles, notes and comments."""
    for at, ((line, cells), (next_line, below)) in enumerate(pairwise(preview)):
        filled = [cell for cell in cells if cell]
        is_short = len(cells) <= used[-1]
        if is_comment(cells) and (len(cells) != width or len(filled) == 1 < len(used)):
            continue
        if is_number(filled[0]) and (len(filled) > 1 or not is_short):
            return at
        is_lone = len(filled) == 1 < len(used) and _span(cells) <= used[0] + 1
        is_slight = len(filled) == 2 == _span(cells) < len(used) - 1
        is_set_apart = len(cells) != width and next_line > line + 1 and len(below) != len(cells)
        # A row of group headings has blanks, where the header below it has none.
        is_unlike = is_short or len(cells) > width or len(filled) < sum(map(bool, below))
        is_above_header = is_unlike and _names_numbers(below, preview[-1][1], missing)
        if filled[0] in missing or not (is_lone or is_slight or is_set_apart or is_above_header):
            return at
    return len(preview) - 1


def _names_numbers(cells: list[str], data: list[str], missing: Collection[str]) -> bool:
    """Whether `cells` is all words, some of which stand above numbers."""
    return (
        len(cells) == len(data)
        and not any(is_number(cell) or (cell and cell in missing) for cell in cells)
        and any(cell and is_number(value) for cell, value in zip(cells, data, strict=True))
    )


def _report_title(
    title: list[Row], first: Row, header: bool, columns: int, notes: list[str]
) -> None:
    line, cells = title[-1]
    is_adjacent = line + 1 == first[0] and not is_comment(cells)
    if is_adjacent and not header and (columns <= 2 or sum(map(bool, cells)) > 1):
        raise ValueError(
            f"line {line} has fewer cells than the rows below it. If it is a title, give "
            f"{option('skip_rows', line)}; if it is the header, name every column, or give the "
            f"right separator, as in {option('separator', ';')}."
        )
    texts = [" ".join(filter(None, cells)) for _, cells in title if not is_comment(cells)]
    if texts:
        notes.append(
            f"skipped {listed(texts)} above the table, which starts at line {first[0]}. "
            f"To keep every line, give {option('skip_rows', 0)}."
        )


def _is_header(
    first: list[str], rows: list[list[str]], missing: Collection[str], notes: list[str]
) -> bool:
    """A header, unless the row is all numbers or plainly like those below it."""
    cells = {j: cell for j, cell in enumerate(first) if cell not in missing and cell != "nan"}
    numbers = [cell for cell in cells.values() if is_number(cell)]
    if len(numbers) == len(cells):
        if len(numbers) > 2 and numbers == [str(j) for j in range(len(numbers))]:
            notes.append(
                f"read the first row as data. If it is not, give {option('header', True)}."
            )
        return False

    if not numbers and len(first) > 1:  # a header that is repeated is still a header
        rows = [row for row in rows if row != first]
    below = {j: {row[j] for row in rows if j < len(row)}.difference(missing) for j in cells}
    words = [j for j, cell in cells.items() if not is_number(cell)]
    if len(set(numbers)) < len(numbers) > 2 * len(words):
        return False  # numbers, with a stray word among them
    if any(below[j] and all(map(is_number, below[j])) for j in words):
        return True
    recurring = sum(first[j] in below[j] for j in words)
    # Years, doses and item numbers serve as names too, but those are distinct and orderly.
    could_be_names = len(set(numbers)) == len(numbers) and (
        all(map(str.isdecimal, numbers)) or numbers == sorted(numbers, key=lambda n: (len(n), n))
    )
    if numbers and (recurring or not could_be_names):
        return False
    if numbers or 2 * recurring > len(words):
        notes.append(
            f"took the first row ({listed(first)}) as the header, though it looks like data. "
            f"If it is data, give {option('header', False)}."
        )
    return True
