"""`help()` on a public name gives its parameters, what it returns and an example."""

import inspect
import re
import runpy
from pathlib import Path

import pytest

REFERENCE = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "api" / "make.py"))
PUBLIC = {
    f"{module}.{name}": value
    for module in REFERENCE["MODULES"]
    for name, value in REFERENCE["public_names"](module).items()
}


def omissions(value):
    prose, prompt, _ = (value.__doc__ or "").partition(">>>")
    missing = [] if prompt else ["an example"]
    if getattr(value, "_is_protocol", False):
        return missing
    signature = inspect.signature(value)
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD and name not in prose:
            missing.append(f"what **{name} takes")
        elif not name.startswith("_") and not re.search(rf"\b{name}\b", prose):
            missing.append(f"the parameter {name}")
    returns = not inspect.isclass(value) and signature.return_annotation not in (None, "None")
    if returns and not re.search(r"\b[Rr]eturns\b", prose):
        missing.append("what it returns")
    return missing


@pytest.mark.parametrize("name", PUBLIC)
def test_help_is_complete(name):
    missing = omissions(PUBLIC[name])
    assert not missing, f"help({name}) lacks {', '.join(missing)}"


def test_each_omission_is_noticed():
    def scale(x, factor, **options) -> float:
        """Multiply `x`."""

    assert omissions(scale) == [
        "an example",
        "the parameter factor",
        "what **options takes",
        "what it returns",
    ]


def test_the_reference_lists_parameters_methods_and_examples():
    page = REFERENCE["page"]("eda")
    assert "`write_report(result, path, *, title='Optimisation run')`" in page
    assert "- `title`: the page's heading." in page
    assert "**`.predict_proba(X)`** Returns a share" in page
    assert "```pycon\n>>> " in page
