"""A TSPLIB file's keywords and sections."""

import re

from problems.formats.source import InstanceText

#: A line that begins with a word: a keyword with its value, or the heading of a section.
_KEYWORD = re.compile(rb"^[ \t]*+([A-Za-z]\w{2,}+)[ \t]*+:?", re.MULTILINE)
_MOST_KEYWORDS = 10_000
#: TSPLIB's own alb4000.hcp writes the first.
_SPELLINGS = {"FIXED_EDGES": "FIXED_EDGES_SECTION"}


class Keywords:
    """The text after each keyword, as far as the next."""

    def __init__(self, source: InstanceText) -> None:
        self._source = source
        self._spans: dict[str, tuple[int, int]] = {}
        last = None
        for count, found in enumerate(_KEYWORD.finditer(source.text)):
            if count > _MOST_KEYWORDS:
                raise source.error("this is no TSPLIB file: most of its lines are words.")
            if last:
                self._spans[last] = self._spans[last][0], found.start()
            last = found[1].decode().upper()
            last = _SPELLINGS.get(last, last)
            if last == "EOF":
                break
            if last in self._spans and last.endswith(("_SECTION", "DIMENSION")):
                raise source.error(f"{last} appears twice.", source.line_at(found.start()))
            self._spans[last] = found.end(), len(source.text)

    def __contains__(self, key: str) -> bool:
        return key in self._spans

    def line(self, key: str) -> int:
        return self._source.line_at(self._span(key)[0])

    def error(self, key: str, cause: str) -> ValueError:
        return self._source.error(cause, self.line(key))

    def word(self, key: str, default: str | None = None) -> str:
        if default and key not in self:
            return default
        start, end = self._span(key)
        words = self._source.text[start : min(end, start + 200)].decode(errors="replace").split()
        if not words:
            raise self.error(key, f"{key} has no value.")
        return words[0].upper()

    def section(self, key: str, count: int | None = None) -> InstanceText:
        part = self._source.part(*self._span(key))
        part.require_plain_numbers()
        if count is not None:
            part.require_count(f"numbers in {key}", count, len(part.numbers), part.first_line)
        return part

    def _span(self, key: str) -> tuple[int, int]:
        if key not in self:
            raise self._source.error(f"a TSPLIB file needs {key}, and this one has none.")
        return self._spans[key]
