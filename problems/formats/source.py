"""An instance file as numbers, each with the line that it stands on."""

import re
from collections.abc import Iterator
from functools import cached_property
from math import gcd
from pathlib import Path

import numpy as np
from xopen import xopen

from problems.spaces.base import MAX_VARIABLES

MAX_BYTES = 256 * 2**20
MAX_NUMBERS = 30_000_000
MAX_MAGNITUDE = 1e100
EXACT_BELOW = 2**53
INEXACT = (
    "its weights can add up to more than 2^53, so that values would be rounded and different "
    "solutions would seem equal. Scale the weights down."
)

# Comments in old collections are Latin-1. Anywhere else, such a byte is reported with its line.
_KEPT = "surrogateescape"
_BLOCK_BYTES = 2**20
_NUMERALS = b"0123456789+-.eE \t\n\f\v"
_NUMBER = re.compile(rb"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_PREAMBLE = re.compile(rb"(?:\s*+[cC#%].*+)*+\s*+")
_COMMENT = re.compile(rb"^[ \t]*+[cC%].*|#.*", re.MULTILINE)
_END_MARK = re.compile(rb"%[ \t]*+(?:\s++0)?\s*+\Z")
_HARD_MARK = re.compile(rb"(?<!\S)[hH](?!\S)")
_DELIMITED = re.compile(rb"[\d.]++ *+([,;]) *+[\d.]*+[,; ]*+")


class InstanceText:
    """The text of one file.

    header:  the words of its DIMACS `p` line after the `p`, in lower case; empty if it has none.
    numbers: every number after that line. The `h` that marks a hard clause is NaN.
    lines:   the line of each number, from 1.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = self._load()
        self._start = _PREAMBLE.match(self.text).end()  # type: ignore[union-attr]
        self.first_line = self.text.count(b"\n", 0, self._start) + 1
        end = self.text.index(b"\n", self._start) if self._start < len(self.text) else None
        if end is None:
            raise self.error("the file is empty, or holds only comments.")
        first = self.text[self._start : min(end, self._start + 200)].partition(b"#")[0].strip()
        words = first.decode(errors="backslashreplace").lower().split()
        self.header = words[1:] if words[0] == "p" else []
        if self.header:
            self._start = end
        delimited = _DELIMITED.fullmatch(first)
        self._separator = delimited[1] if delimited else b" "

    def begins_with(self, pattern: re.Pattern[bytes]) -> bool:
        """Whether the first line that is no comment does."""
        return bool(pattern.match(self.text, self._start))

    def line_at(self, offset: int) -> int:
        return self.text.count(b"\n", 0, offset) + 1

    def part(self, start: int, end: int) -> "InstanceText":
        """The numbers between two offsets of the text."""
        part = object.__new__(InstanceText)
        part.path, part.text, part.header = self.path, self.text[start:end] + b"\n", []
        part.first_line, part._start, part._separator = self.line_at(start), 0, b" "
        return part

    def error(self, cause: str, line: int | None = None) -> ValueError:
        return ValueError(f"{self.path}{f', line {line}' if line else ''}: {cause}")

    def require(self, fine: np.ndarray, at: np.ndarray, cause: str) -> None:
        """Refuse the first of `numbers[at]` that is not fine; `{}` in `cause` stands for it."""
        if not fine.all():
            index = at.flat[np.argmin(fine)]
            shown = f"{self.numbers[index]:.15g}".replace("nan", "'h'")
            raise self.error(cause.format(shown), self.lines[index])

    def count(
        self, what: str, claim: str | float, line: int, least: int = 0, most: int = MAX_NUMBERS
    ) -> int:
        """A size that a header claims, checked before anything of that size is made."""
        shown = claim if isinstance(claim, str) else f"{claim:.0f}" if claim % 1 == 0 else claim
        if not re.fullmatch("[0-9]+", str(shown)) or int(shown) < least:
            cause = f"the number of {what} must be a whole number from {least}, not {shown}."
            raise self.error(cause, line)
        if int(shown) > most:
            raise self.error(f"{int(shown):,} {what} is above the limit of {most:,}.", line)
        return int(shown)

    def variable_count(self, what: str, claim: str | float, line: int) -> int:
        return self.count(what, claim, line, least=1, most=MAX_VARIABLES)

    def require_count(self, what: str, claimed: int, found: int, line: int) -> None:
        if found != claimed:
            hint = "Is the file cut short?" if found < claimed else "Correct the header."
            cause = f"the header promises {claimed:,} {what}, but {found:,} follow. {hint}"
            raise self.error(cause, line)

    def require_plain_numbers(self) -> None:
        """Refuse the mark of a hard clause, in a format that has none."""
        marks = np.flatnonzero(np.isnan(self.numbers))
        self.require(marks < 0, marks, "expected a number, not {}, which belongs in wcnf files.")

    def whole(self, at: np.ndarray) -> list[int] | None:
        """The numbers at these rising indices with every digit, if all are written as integers."""
        words, start = list[bytes](), 0
        for block in map(bytes.split, self._blocks()):
            first, last = np.searchsorted(at, [start, start + len(block)])
            words += [block[i] for i in (at[first:last] - start).tolist()]
            start += len(block)
        return list(map(int, words)) if all(w.lstrip(b"+-").isdigit() for w in words) else None

    def require_exact(self, at: np.ndarray, times: float = 1) -> None:
        """Refuse integers whose sums, with each taken up to `times` times, a float would round."""
        if np.abs(self.numbers[at]).sum() * times < EXACT_BELOW or not (whole := self.whole(at)):
            return
        common = gcd(*whole)
        if sum(map(abs, whole)) // (common & -common) * times > EXACT_BELOW:
            raise self.error(INEXACT, self.lines[at[np.abs(self.numbers[at]).argmax()]])

    @property
    def numbers(self) -> np.ndarray:
        return self._parsed[0]

    @property
    def lines(self) -> np.ndarray:
        return self._parsed[1]

    @cached_property
    def row_starts(self) -> np.ndarray:
        """For each line that holds numbers, the index of its first."""
        return np.flatnonzero(np.diff(self.lines, prepend=0))

    @cached_property
    def row_widths(self) -> np.ndarray:
        return np.diff(self.row_starts, append=len(self.numbers))

    def _load(self) -> bytes:
        text = bytearray()
        with self.path.open("rb") as stored:
            # Given no name, xopen goes by the content: browsers unpack a .gz and keep its name.
            stored.raw.name = None  # type: ignore[attr-defined]
            try:
                with xopen(stored, threads=0, encoding="utf-8-sig", errors=_KEPT) as file:
                    while len(text) <= MAX_BYTES and (block := file.read(_BLOCK_BYTES)):
                        text += _as_typed(block).encode(errors=_KEPT)
            except Exception as error:  # each decompressor has errors of its own
                raise self.error(f"the file is damaged or cut short ({error}).") from None
        if len(text) > MAX_BYTES:
            raise self.error(f"its text is above the limit of {MAX_BYTES >> 20} MiB.")
        if b"\0" in text:
            raise self.error("this is not plain text. Save it as UTF-8, or unpack the archive.")
        text += b"\n"
        return bytes(text)

    def _blocks(self) -> Iterator[bytes]:
        """Whole lines, a few at a time. SATLIB's closing `%` and `0` are left out."""
        text, start = self.text, self._start
        end_mark = _END_MARK.search(text, max(start, len(text) - 1000))
        stop = end_mark.start() if end_mark else len(text)
        while start < stop:
            end = text.find(b"\n", start + _BLOCK_BYTES, stop) + 1 or stop
            block = text[start:end].replace(self._separator, b" ")
            yield _COMMENT.sub(b"", block) if block.translate(None, _NUMERALS) else block
            start = end

    @cached_property
    def _parsed(self) -> tuple[np.ndarray, np.ndarray]:
        if len(self.text) > 2 * MAX_NUMBERS:
            total = sum(np.count_nonzero(_word_starts(block)) for block in self._blocks())
            if total > MAX_NUMBERS:
                raise self.error(f"{total:,} numbers is above the limit of {MAX_NUMBERS:,}.")
        numbers, lines = [np.empty(0)], [np.empty(0, np.int32)]
        line = self.first_line
        for block in self._blocks():
            breaks = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
            starts = np.flatnonzero(_word_starts(block))
            if len(starts):
                numbers.append(self._parse_block(block, len(starts), line))
                lines.append((line + np.searchsorted(breaks, starts)).astype(np.int32))
            line += len(breaks)
        return np.concatenate(numbers), np.concatenate(lines)

    def _parse_block(self, block: bytes, count: int, first_line: int) -> np.ndarray:
        letters = block.translate(None, _NUMERALS)
        if not letters.strip(b"hH"):
            text = _HARD_MARK.sub(b"nan", block) if letters else block
            try:
                # The extra 0 is reached only if every word before it was a number.
                numbers = np.fromstring(text + b" 0", sep=" ")
            except (ValueError, DeprecationWarning):
                numbers = np.empty(0)
            if len(numbers) == count + 1 and not (np.abs(numbers) > MAX_MAGNITUDE).any():
                return numbers[:-1]
        line, word = next(
            (line, word)
            for line, text in enumerate(block.split(b"\n"), first_line)
            for word in text.split()
            if word.lower() != b"h"
            and not (_NUMBER.fullmatch(word) and abs(float(word)) <= MAX_MAGNITUDE)
        )
        shown = word[:40].decode(errors="backslashreplace")
        if _NUMBER.fullmatch(word):
            raise self.error(f"{shown} is above the limit of {MAX_MAGNITUDE:g} in size.", line)
        hint = "Write numbers as 1234.5." if b"," in word else "A comment line starts with c or #."
        raise self.error(f"expected a number, not {shown!r}. {hint}", line)


def _as_typed(text: str) -> str:
    """Text copied from a page brings no-break spaces and true minus signs; DOS adds Ctrl-Z."""
    return text.replace("\xa0", " ").replace("\u2212", "-").replace("\x1a", "")


def _word_starts(block: bytes) -> np.ndarray:
    filled = np.frombuffer(b" " + block, np.uint8) > ord(" ")
    return filled[1:] > filled[:-1]
