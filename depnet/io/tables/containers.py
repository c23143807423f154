"""Which reader a file needs. Its content decides, since files are often misnamed."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Literal, TypeAlias
from zipfile import ZipFile, ZipInfo

from depnet.io import signatures
from depnet.io.files import damage_reported, head_of
from depnet.io.tables import limits
from depnet.io.tables.rows import listed

Format: TypeAlias = Literal["text", "parquet", "xlsx", "xls", "ods", "zip"]

_REFUSED = (".xlsb", ".numbers", ".json", ".jsonl")
_NEVER_TEXT = (".xlsx", ".xlsm", ".ods", ".zip")
_TABLE_NAME = re.compile(r"\.(csv|tsv|data?|xls[xm]?|ods|parquet|pq)(\.\w{2,3})?$", re.IGNORECASE)
_MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)\b", re.IGNORECASE)
_ADVICE = "Save the table as .xlsx or .csv."


@contextmanager
def table_file(path: Path) -> Iterator[tuple[Path, Format]]:
    """The file and its format or, for a zip archive, those of the one table in it."""
    if (found := _format(path)) != "zip":
        yield path, found
        return
    with TemporaryDirectory() as folder:
        with damage_reported(), ZipFile(path) as archive:
            member = _only_table(archive)
            limits.require_bytes(member.file_size)
            inner = Path(folder, "table").with_suffix(PurePosixPath(member.filename).suffix[:9])
            with archive.open(member) as packed, inner.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        if (found := _format(inner)) == "zip":
            raise ValueError("it holds another zip archive; unpack it.")
        yield inner, found


def _format(path: Path) -> Format:
    if not path.is_file():
        raise ValueError("it is not a regular file.")
    suffix = path.suffix.lower()
    if suffix in _REFUSED:
        raise ValueError(f"{suffix} files are not read. {_ADVICE}")
    head = head_of(path)
    kind = signatures.signature(head)
    if kind == signatures.ZIP:
        return _zipped_format(path)
    if kind == signatures.OLE:
        return "xls"
    if kind == signatures.PARQUET or (suffix in (".parquet", ".pq") and not kind):
        return "parquet"
    if kind or _MARKUP.match(head):
        raise ValueError(f"it is {kind or 'a web page or XML'}, not a table. {_ADVICE}")
    if suffix in _NEVER_TEXT:
        raise ValueError(f"it is not a {suffix} file, or is damaged. If it is text, name it .csv.")
    return "text"


def _zipped_format(path: Path) -> Format:
    with damage_reported(), ZipFile(path) as archive:
        names = archive.namelist()
        if any(member.flag_bits & 1 for member in archive.infolist()):
            raise ValueError("it is protected by a password; unpack it first.")
        if "[Content_Types].xml" not in names and "content.xml" not in names:
            return "zip"
        limits.require_bytes(sum(member.file_size for member in archive.infolist()))
    if "content.xml" in names:
        return "ods"
    if "xl/workbook.bin" in names or any(name.startswith(("word/", "ppt/")) for name in names):
        raise ValueError(f"it is an Office document of a kind that is not read. {_ADVICE}")
    return "xlsx"


def _only_table(archive: ZipFile) -> ZipInfo:
    """Beside it there may be notes, and the hidden files that macOS adds."""
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not re.search(r"(^|/)(\.[^./]|__MACOSX/)", member.filename)
    ]
    tables = [member for member in files if _TABLE_NAME.search(member.filename)] or files
    if len(tables) != 1:
        held = listed(member.filename for member in tables) or "no file"
        raise ValueError(f"the archive must hold one table, but holds {held}. Unpack it.")
    return tables[0]
