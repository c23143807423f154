"""What the page's boxes hold, checked in the words that the page uses."""


def whole_box(label: str, value: float | None, least: int, most: int | None = None) -> int:
    """The whole number in the box with that `label`. The page sends an empty box as None."""
    if value is not None and value == int(value) and least <= value <= (most or value):
        return int(value)
    span = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
    found = "empty" if value is None else f"{value:,}"
    raise ValueError(f"“{label}” is {found}; it must be a whole number {span}.")


def optional_box(label: str, value: float | None, least: int) -> int | None:
    return None if value is None else whole_box(label, value, least)
