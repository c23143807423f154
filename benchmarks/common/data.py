"""The public instances and tables, which are not shipped."""

import os
from pathlib import Path


def public(name: str) -> Path:
    if "DEPNET_DATA" not in os.environ:
        raise SystemExit("set DEPNET_DATA to the folder of public data; see docs/development.md.")
    return Path(os.environ["DEPNET_DATA"]) / name
