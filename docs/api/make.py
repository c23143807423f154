"""Write the API reference, a page for each public module, from the docstrings.

python docs/api/make.py
"""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path

MODULES = ("eda", "eda.plots", "depnet", "problems")
_PACKAGES = {name.partition(".")[0] for name in MODULES}
_FIELD = re.compile(r"^(\*{0,2}\w+(?:, \*{0,2}\w+)*): +(?=\S)")


def public_names(module: str) -> dict[str, object]:
    """The functions and classes that `module` exports."""
    found = import_module(module)
    exported = {name: getattr(found, name) for name in sorted(found.__all__, key=str.lower)}
    return {name: value for name, value in exported.items() if callable(value)}


def public_members(cls: type) -> dict[str, object]:
    """The methods and properties of `cls`, without those inherited from other libraries."""
    ours = [base for base in cls.__mro__ if base.__module__.partition(".")[0] in _PACKAGES]
    names = dict.fromkeys(name for base in ours for name in vars(base) if not name.startswith("_"))
    members = {name: getattr(cls, name) for name in names}
    return {
        name: member
        for name, member in members.items()
        if inspect.isroutine(member) or isinstance(member, property | cached_property)
    }


def call(name: str, value: object) -> str:
    """How `value` is called, without the annotations, which the prose says better."""
    if not callable(value) or getattr(value, "_is_protocol", False):
        return name
    signature = inspect.signature(value)
    bare = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self" and not parameter.name.startswith("_")
    ]
    return name + re.sub(r"<function (\S+) at \w+>", r"\1", str(inspect.Signature(bare)))


def markdown(docstring: str) -> Iterator[str]:
    """Paragraphs as they are, `name: text` lines as a list, and examples as code."""
    for paragraph in docstring.split("\n\n"):
        if paragraph.lstrip().startswith(">>>"):
            yield f"```pycon\n{paragraph}\n```"
        elif _FIELD.match(paragraph):
            fields = re.sub(r"\n +", " ", paragraph).splitlines()
            yield "\n".join(_FIELD.sub(r"- `\1`: ", line) for line in fields)
        else:
            yield paragraph if paragraph.startswith(" ") else paragraph.replace("\n", " ")


def entry(name: str, value: object) -> Iterator[str]:
    yield f"## {name}"
    yield f"`{call(name, value)}`"
    yield from markdown(inspect.getdoc(value) or "")
    members = public_members(value) if inspect.isclass(value) else {}
    for own, member in members.items():
        if member.__doc__:
            first, *rest = markdown(inspect.cleandoc(member.__doc__))
            yield f"**`.{call(own, member)}`** {first}"
            yield from rest


def page(module: str) -> str:
    names = public_names(module)
    blocks = [
        f"# {module}",
        "<!-- Written by docs/api/make.py from the docstrings. -->",
        *markdown(inspect.getdoc(import_module(module)) or ""),
        ", ".join(f"[{name}](#{anchor})" for name, anchor in _anchors(list(names)).items()),
        *(block for name, value in names.items() for block in entry(name, value)),
    ]
    return "\n\n".join(blocks) + "\n"


def _anchors(names: list[str]) -> dict[str, str]:
    """Headings that differ only in case, such as `Algorithm` and `algorithm`, are numbered."""
    lowered = [name.lower() for name in names]
    earlier = [lowered[:i].count(name) for i, name in enumerate(lowered)]
    return {
        name: f"{name.lower()}-{count}" if count else name.lower()
        for name, count in zip(names, earlier, strict=True)
    }


if __name__ == "__main__":
    for module in MODULES:
        (Path(__file__).parent / f"{module}.md").write_text(page(module), "utf-8")
