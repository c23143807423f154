"""An objective's fingerprint: its code, the values that the code refers to, and the files named.

It errs towards seeing a change, since that costs only a measurement or two of stored points.
"""

from __future__ import annotations

import dis
import inspect
import os
import random
import re
import shutil
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property, partialmethod
from glob import iglob
from hashlib import file_digest, sha256
from importlib.util import find_spec
from itertools import islice, product
from math import prod
from pathlib import Path, PurePath
from secrets import token_hex
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, TypedDict

import numpy as np

from eda.checkpoint.fingerprints import UNRECOGNISABLE, Walk
from eda.evaluation.file_function import FileFunction
from eda.evaluation.named_files import name_patterns, named_files, script_text
from eda.evaluation.programs.command import Command
from problems.spaces.base import SearchSpace

#: An objective that holds more objects, or a larger array, is always measured again.
_MOST_OBJECTS, _MOST_CELLS = 200_000, 2**24
#: How many of its texts are tried as names of files, in how many folders, and up to what length.
_MOST_NAMES, _MOST_FOLDERS, _LONGEST_NAME = 1000, 8, 1000
#: How much of a folder is looked at.
_MOST_ENTRIES = 10_000
#: A larger file is known by its size and date.
_MOST_DIGESTED_BYTES = 2**28
_EVERYTHING = "**/*"
_UNSET = CellType()
_OWN_PACKAGES = ("depnet", "eda", "problems")
#: Their state differs in every process, and says nothing of what is computed.
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


class Fingerprint(TypedDict):
    """`code` has a digest for each state that it was seen in, and `files` one for each source."""

    code: list[str]
    files: dict[str, str]


def fingerprint(*parts: object, besides: Path | None = None) -> Fingerprint:
    """Of functions, commands or any other objects together. `besides` is the run's own file."""
    try:
        return _fingerprint(parts, besides and besides.resolve())
    except (OSError, ValueError):  # a file that has just gone, or a text that no path can hold
        return {"code": [_unique()], "files": {}}


def _unique() -> str:
    return UNRECOGNISABLE + token_hex(8)


def _fingerprint(parts: object, own: Path | None) -> Fingerprint:
    walk = _CodeWalk()
    code = walk.digest_of(parts)
    if walk.has_hidden_state:
        code = _unique()
    files = walk.files() - {own}
    scripts = "\n".join(map(script_text, sorted(files)))
    words = re.findall(r"\w+", scripts)
    # The shell's own variables differ from one terminal to the next.
    variables = (os.environ.keys() & {*walk.names, *words}) - {"_", "PWD", "PATH"}
    if variables:
        code += _CodeWalk().digest_of({name: os.environ[name] for name in variables})
    # One that is empty as a run begins is there for the objective to write to.
    filled = (file for file in sorted(files) if file.stat().st_size and os.access(file, os.R_OK))
    digests = {_name_of(file): _digest_of(file) for file in filled}
    # A folder that holds the project, the journal or a named file is only the way to those.
    ways = {*(Path.cwd() / "_").parents, *(up for f in {*files, own} if f for up in f.parents)}
    searches = [(folder, _EVERYTHING) for folder in walk.folders() - ways]
    searches += product({Path.cwd(), *walk.folders()}, name_patterns([*walk.names, scripts]))
    for folder, pattern in searches:
        if listing := _listing(folder, pattern, own):
            digests[f"{_name_of(folder)}/{pattern}"] = listing
    return {"code": [code], "files": digests | walk.packages}


def matches(stored: Fingerprint | None, today: Fingerprint) -> bool:
    """A file that has appeared since, such as the objective's log, makes no difference."""
    if stored is None or today["code"][0] not in stored["code"]:
        return False
    return stored["files"].items() <= today["files"].items()


def in_both_states(first: Fingerprint, now: Fingerprint) -> Fingerprint:
    """An objective that counts its calls, or fills a cache, is still the same one after a run."""
    return {"code": list(dict.fromkeys([first["code"][0], *now["code"]])), "files": first["files"]}


def users_code(thing: object) -> str | None:
    """A digest of an object that holds code from outside any installed package; else None."""
    walk = _CodeWalk()
    digest = walk.digest_of(thing)
    return digest if walk.has_users_code else None


class _CodeWalk(Walk):
    """Follows the user's code into all that it refers to. A library's is known by its name."""

    def __init__(self) -> None:
        super().__init__()
        self.names: dict[str, None] = {}
        #: When each installed package that it calls was installed.
        self.packages: dict[str, str] = {}
        self.has_users_code = False

    def digest_of(self, value: object) -> str:
        try:
            return self._digest(value).hex()
        except Exception:  # too large, too deep, or an object that refuses to be looked at
            return _unique()

    @property
    def has_hidden_state(self) -> bool:
        """As a database's connection or a compiled library's model has, but no lock or log."""
        packages = {type(each).__module__.partition(".")[0] for each in self._opaque}
        return bool(packages - (sys.stdlib_module_names - {"sqlite3"}))

    def folders(self) -> set[Path]:
        """Also those in which the start of a name lies, as "data/run" does."""
        starts = (os.path.dirname(name) for name in self.names if not _is_whole(name))
        names = dict.fromkeys(filter(os.path.isdir, [*self.names, *starts]))
        return {Path(name).resolve() for name in islice(names, _MOST_FOLDERS)}

    def files(self) -> set[Path]:
        joined = (os.path.join(folder, name) for folder in self.folders() for name in self.names)
        return named_files([*self.names, *filter(os.path.isfile, joined)])

    def _digest(self, value: object) -> bytes:
        cells = prod(getattr(value, "shape", ())) if _is_array(value) else 0
        if len(self._seen) > _MOST_OBJECTS or cells > _MOST_CELLS:
            raise OverflowError
        if isinstance(value, str | PurePath) and len(self.names) < _MOST_NAMES:
            self.names[str(value)[:_LONGEST_NAME]] = None
        return super()._digest(value)

    def _contents(self, value: object) -> list[object]:
        if isinstance(value, ModuleType | FunctionType | type):
            name = value.__name__ if isinstance(value, ModuleType) else value.__module__
            self.packages |= _installation(str(name).partition(".")[0])
        if isinstance(value, (*_GENERATORS, SearchSpace)):
            return []
        if isinstance(value, FileFunction):
            return [value.function]
        if isinstance(value, Command):
            return [value.template.words, shutil.which(value.template.words[0])]
        if isinstance(value, FunctionType) and _is_users(value.__globals__):
            self.has_users_code = True
            own = [value.__code__, value.__defaults__, value.__kwdefaults__, value.__closure__]
            return [*own, vars(value), *self._referred_to(value)]
        if isinstance(value, type) and _is_users_class(value):
            members = vars(value).items()
            return [value.__bases__, {k: v for k, v in members if callable(v) or k[:2] != "__"}]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, cached_property | partialmethod):
            return [value.func]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, type | ModuleType):
            return super()._contents(value)
        if wrapped := inspect.getattr_static(value, "__wrapped__", None):  # cached, or compiled
            return [wrapped, *([type(value), vars(value)] if _is_users_class(type(value)) else [])]
        if inspect.getattr_static(value, "get_params", None):  # what it was fitted to counts here
            return [type(value), vars(value)]
        if _is_array(value):
            return _cells(value)
        return [type(value), *super()._contents(value)]

    def _referred_to(self, function: FunctionType) -> Iterator[object]:
        """The globals that it uses, and what it takes from the user's other modules."""
        steps = list(_instructions(function.__code__))
        names = sorted({step.argval for step in steps if step.opcode in dis.hasname})
        used = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        found = [function.__globals__[name] for name in sorted(used & function.__globals__.keys())]
        held = [cell.cell_contents for cell in function.__closure__ or () if cell != _UNSET]
        modules = [each for each in (*found, *held) if isinstance(each, ModuleType)]
        for module in modules:  # which grows by their submodules
            if _is_users(vars(module)):
                found += (taken := [vars(module)[name] for name in names if name in vars(module)])
                modules += [m for m in taken if isinstance(m, ModuleType) and m not in modules]
        yield from found
        if "__file__" in used:
            yield Path(function.__globals__["__file__"]).parent
        imports_by_text = "import_module" in names or "__import__" in names
        for step in steps:
            if step.opname == "IMPORT_NAME" or (imports_by_text and isinstance(step.argval, str)):
                yield from _users_source(step.argval)


def _is_whole(name: str) -> bool:
    return bool(Path(name).suffix) or os.path.exists(name)


def _is_array(value: object) -> bool:
    return hasattr(type(value), "__array__")


def _cells(array: Any) -> list[object]:
    """In a few large parts, since a table has too many cells to walk through."""
    if hasattr(array, "columns") and hasattr(array, "items"):
        return [array.index, list(array.items())]
    # A tensor that is on a GPU, or has a gradient, gives only a list.
    cells = np.array(array.tolist()) if hasattr(array, "detach") else np.asarray(array)
    if cells.dtype.hasobject:
        return [getattr(array, "index", None), ascii(cells.tolist()).encode()]
    return [getattr(array, "index", None), cells]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _users_source(module: str) -> list[Path]:
    """Of a module that a function imports only once it is called."""
    package = module.partition(".")[0]
    spec = find_spec(package) if package.isidentifier() and package != "__main__" else None
    if not (spec and spec.origin and _is_users({"__name__": package, "__file__": spec.origin})):
        return []
    folders = spec.submodule_search_locations or ()
    return [Path(spec.origin), *sorted(file for f in folders for file in Path(f).rglob("*.py"))]


def _is_users_class(cls: type) -> bool:
    module = sys.modules.get(cls.__module__)
    return _is_users(vars(module) if module else {"__name__": cls.__module__})


def _is_users(module: dict) -> bool:
    """By its globals. A notebook's have no file."""
    package = str(module.get("__name__")).partition(".")[0]
    if package in _OWN_PACKAGES or package in sys.stdlib_module_names:
        return False
    return not str(module.get("__file__")).startswith(_library_folders())


def _installation(package: str) -> dict[str, str]:
    """The user's own package may be installed like any other, and again with the same version."""
    file = str(getattr(sys.modules.get(package), "__file__", None))
    if package in _OWN_PACKAGES or package in sys.stdlib_module_names:
        return {}
    is_installed = file.startswith(_library_folders()) and os.path.isfile(file)
    return {f"import {package}": _size_and_date(file)} if is_installed else {}


@cache
def _library_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return tuple(folder + os.sep for folder in folders if folder != sys.prefix)


def _name_of(file: Path) -> str:
    """From the current folder, so that a project can be moved."""
    return (file.relative_to(here) if file.is_relative_to(here := Path.cwd()) else file).as_posix()


def _digest_of(file: Path) -> str:
    if file.stat().st_size > _MOST_DIGESTED_BYTES:
        return _size_and_date(file)
    with file.open("rb") as content:
        return file_digest(content, "sha256").hexdigest()[:16]


def _listing(folder: Path, pattern: str, own: Path | None) -> str | None:
    """A digest of the names, sizes and dates of the files that fit, or None if there are none."""
    names, lines = iglob(pattern, root_dir=folder, recursive=True, include_hidden=True), []
    for name in sorted(islice(names, _MOST_ENTRIES)):
        with suppress(OSError):  # it may be gone by now
            is_data = (file := folder / name).is_file() and file != own
            if is_data and (pattern == _EVERYTHING or file.stat().st_size):
                lines.append(f"{name} {_size_and_date(file)}")
    return sha256(ascii(lines).encode()).hexdigest()[:16] if lines else None


def _size_and_date(file: str | Path) -> str:
    return f"{(facts := os.stat(file)).st_size} {facts.st_mtime_ns}"
