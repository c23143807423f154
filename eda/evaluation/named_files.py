"""The files that a command's words lead to: its scripts, and what those name or import."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

#: The extensions of the files that may name others: scripts, and settings.
_SCRIPTS = re.compile(r"(?i)\.(py|sh|bash|bat|ps1|r|jl|m|js|pl|rb|toml|json|ya?ml|ini|cfg|conf)")
_MOST_SCRIPT_BYTES, _MOST_PATTERNS = 2**20, 100
_QUOTED = re.compile(r'"([^"\n]+)"' + r"|'([^'\n]+)'")
_WORD = re.compile(r"[\w.~/\\+-]+")
#: Where a value goes into a text, in Python, a shell or C.
_FIELDS = re.compile(r"(\$?\{\w*(:\w*)?\}|\$\w+|%\d*[sd])+")
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import)[ \t]+(.+)")


def named_files(words: Iterable[str]) -> set[Path]:
    """Those that exist, resolved. A name that a script puts together as it runs is not found."""
    found: set[Path] = set()
    waiting = [file for word in words for file in files_in(word)]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _named_by(file)
    return found


def files_in(text: str, folder: Path = Path()) -> set[Path]:
    """The files that `text` names, as a whole, in quotes or as a word such as --data=FILE."""
    quoted = (single or double for double, single in _QUOTED.findall(text))
    names = {text, text.rpartition(":")[0], *quoted, *_WORD.findall(text)}
    paths = (folder / os.path.expanduser(name) for name in names)
    return {path.resolve() for path in paths if os.path.isfile(path)}


def name_patterns(texts: Iterable[str]) -> list[str]:
    """For the names that are put together as a program runs. A bare ending is that of one.

    >>> name_patterns(["/data/**/*.csv", "cat run_$n.txt", "fold{k}.npy", "_y.dat", "model.bin"])
    ['/data/**/*.csv', 'run_*.txt', 'fold*.npy', '*_y.dat']
    """
    marked = (_FIELDS.sub("*", text) for text in texts)
    marked = ("*" + t if t.startswith((".", "_", "-", "/")) and "*" not in t else t for t in marked)
    words = dict.fromkeys(word for text in marked for word in re.findall(r"[\w.~/*-]+", text))
    found = [word for word in words if "*" in word and re.search(r"\.[A-Za-z]\w*$", word)]
    return list(map(os.path.expanduser, found[:_MOST_PATTERNS]))


def script_text(file: Path) -> str:
    """Empty for any other kind of file."""
    if not os.access(file, os.R_OK) or file.stat().st_size > _MOST_SCRIPT_BYTES:
        return ""
    content = file.read_bytes()
    is_script = _SCRIPTS.fullmatch(file.suffix) or content.startswith(b"#!")
    return content.decode(errors="replace") if is_script else ""


def _named_by(file: Path) -> Iterator[Path]:
    text = script_text(file)
    for folder in {file.parent, Path.cwd()}:
        yield from files_in(text, folder)
    for module in _WORD.findall(" ".join(_IMPORT.findall(text))):
        stem = module.strip(".").replace(".", "/")
        yield from files_in(f"{stem}.py {stem}/__init__.py", file.parent)
