"""Open a versioned JSON document, or say why it cannot be opened."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


def open_document(
    text: str,
    build: Callable[[dict[str, Any]], T],
    *,
    kind: str,
    format: str,
    version: int,
    oldest: int | None = None,
) -> T:
    """What `build` makes of the document. `kind` names it in messages, as "a saved network".

    `build` must read every version from `oldest` on.
    """
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not {kind}, or is damaged or cut short ({error}).") from None
    if not isinstance(document, dict) or document.get("format") != format:
        raise ValueError(f'it is not {kind}: it lacks "format": "{format}".')
    found = document.get("version")
    if isinstance(found, int) and found > version:
        raise ValueError(
            f"it has format version {found}, from a newer depnet. This one reads up to version "
            f"{version}: upgrade it."
        )
    try:
        if isinstance(found, bool) or found not in range(oldest or version, version + 1):
            raise ValueError(f"its version is {found!r}")
        return build(document)
    except KeyError as error:
        raise ValueError(f"it is damaged: an entry lacks {error}.") from None
    except (ValueError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise ValueError(f"it is damaged: {str(error).rstrip('.')}.") from None
