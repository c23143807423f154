"""What a file is, by its first bytes: so that a picture is not blamed on its encoding."""

import re

ZIP, OLE, PARQUET = "a zip archive", "an Office document", "a Parquet file"
HEAD_BYTES = 4096

# Each is too odd to be the start of a header.
_SIGNATURES = {
    ZIP: rb"PK(\x03\x04|\x05\x06)",
    OLE: rb"\xd0\xcf\x11\xe0",
    PARQUET: rb"PAR1\x15",
    "a PNG image": rb"\x89PNG",
    "a JPEG image": rb"\xff\xd8\xff",
    "a GIF image": rb"GIF8[79]a",
    "a TIFF image": rb"II\*\x00|MM\x00\*",
    "a WebP image": rb"RIFF....WEBP",
    "a PDF document": rb"%PDF-",
    "an SQLite database": rb"SQLite format 3\x00",
    "an HDF5 file": rb"\x89HDF",
    "an Arrow or Feather file": rb"ARROW1\x00",
    "a NumPy array": rb"\x93NUMPY",
    "a Python pickle": rb"\x80(\x04\x95|\x05\x95|[\x02\x03][c\]}(])",
    "a tar archive": rb".{257}ustar[\x00 ]",
    "a 7-Zip archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\ufffd]")
_BYTE_ENCODINGS = ("latin-1", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


def signature(head: bytes) -> str | None:
    found = (kind for kind, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL))
    return next(found, None)


def binary_kind(head: bytes) -> str | None:
    """What to call a file that would be text in no encoding; None if it might be."""
    texts = (head.decode(encoding, "replace") for encoding in _BYTE_ENCODINGS)
    might_be_text = any(len(_CONTROL.findall(text)) <= 1 + len(text) // 200 for text in texts)
    return signature(head) or (None if might_be_text else "a binary file")
