"""Reading and writing a network's files without losing anything."""

import os
from pathlib import Path
from uuid import uuid4

MAX_FILE_BYTES = 256 * 2**20


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than {MAX_FILE_BYTES // 2**20} MB.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeError:
        raise ValueError("it is not UTF-8 text.") from None


def write_text(path: Path, text: str) -> None:
    """Replace the file in one step, so that a failure leaves the old one whole."""
    target = path.resolve()
    draft = target.with_name(f".{uuid4().hex}.tmp")
    try:
        draft.write_bytes(text.encode())
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if draft.exists():
            draft.unlink()
