"""The files that a command's words lead to: its scripts, and what those name or import."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

_SCRIPTS = (".py", ".toml", ".sh", ".bash", ".bat", ".ps1", ".r", ".jl", ".m", ".js", ".pl", ".rb")
_MOST_SCRIPT_BYTES = 2**20
_QUOTED = re.compile(r'"([^"\n]+)"' + r"|'([^'\n]+)'")
_WORD = re.compile(r"[\w.~/\\+-]+")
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


def script_text(file: Path) -> str:
    """Empty for any other kind of file."""
    if not os.access(file, os.R_OK) or file.stat().st_size > _MOST_SCRIPT_BYTES:
        return ""
    content = file.read_bytes()
    is_script = file.suffix.lower() in _SCRIPTS or content.startswith(b"#!")
    return content.decode(errors="replace") if is_script else ""


def _named_by(file: Path) -> Iterator[Path]:
    text = script_text(file)
    for folder in {file.parent, Path.cwd()}:
        yield from files_in(text, folder)
    for module in _WORD.findall(" ".join(_IMPORT.findall(text))):
        stem = module.strip(".").replace(".", "/")
        yield from files_in(f"{stem}.py {stem}/__init__.py", file.parent)
