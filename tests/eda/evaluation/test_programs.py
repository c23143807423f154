import json
from math import isnan

import numpy as np
import pytest

from eda.evaluation.programs.command import Command
from eda.evaluation.programs.template import Template

POINT = {"level": 2, "fast": True, "safe": False, "order": [2, 0, 1], "a b": "x y"}
NAMES = [*POINT, "max_depth"]


def arguments(text, **options):
    return Template(f"run {text} {{*json}}", NAMES, lists=["order"], **options).arguments(POINT)[
        1:-1
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{fast} --safe={safe}", ["true", "--safe=false"]),
        ("{fast?-Ofast} {safe?--check}", ["-Ofast"]),
        ("-XX:{safe?+|-}Check {fast?|--slow}", ["-XX:-Check"]),
        ("{max_depth} --depth={max_depth} {max_depth?-d|-e}", []),
        ("--max-depth {max_depth} --level {level}", ["--level", "2"]),
        ("{level?-l} {level} {level},{max_depth}", ["-l", "2", "2,"]),
        ("{order} --order={order}", ["2", "0", "1", "--order=2,0,1"]),
        ("{*}", ["--level=2", "--fast", "--order=2,0,1", "--a b=x y"]),
        ("-O{level} {*?-f|-fno-}{*name}", ["-O2", "-ffast", "-fno-safe"]),
        ("{*?-f}{*name}", ["-ffast"]),
        (
            "{order?-o} '{a b}' -D{*name}={*value}",
            ["-o", "x y", "-Dlevel=2", "-Dfast=true", "-Dsafe=false"],
        ),
        ("""'{"d": {level}}' {{level}} {{fast?a}} ''""", ['{"d": 2}', "{level}", "{fast?a}", ""]),
        ("'{print $1}' '{a?b:c}'", ["{print $1}", "{a?b:c}"]),
    ],
)
def test_fields_are_filled_in(text, expected):
    assert arguments(text) == expected


def test_the_whole_point_is_one_json_argument():
    assert json.loads(Template("run {*json}", NAMES).arguments(POINT)[1]) == POINT
    assert Template("run -p{*json}", None).arguments(np.array([1, 0])) == ["run", "-p[1, 0]"]


def test_a_value_is_never_read_as_a_field():
    point = {"a": "{b} {*}", "b": 1}
    assert Template("run {a} {b}", ["a", "b"]).arguments(point) == ["run", "{b} {*}", "1"]


@pytest.mark.parametrize("operator", ["|", "&&", ">", "2>/dev/null", "2>&1"])
def test_a_shells_operator_is_pointed_out_unless_it_is_quoted(operator, recwarn):
    assert arguments(f"'{operator}' 'a {operator} b'") == [operator, f"a {operator} b"]
    assert not recwarn
    with pytest.warns(UserWarning, match="no shell"):
        assert arguments(operator) == [operator]


def test_a_flag_that_may_be_left_dangling_is_pointed_out():
    with pytest.warns(UserWarning, match=r"write \{max_depth\?-d\}"):
        assert arguments("-d {max_depth}", optional=["max_depth"]) == ["-d"]


@pytest.mark.parametrize(
    ("text", "message"), [("{fast?--mode fast}", "must end within"), ("{*nme}", r"mean '\*name'")]
)
def test_a_broken_field_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        arguments(text)


def answer(printed, *objectives):
    return Command(Template("printf %s {text}", ["text"]), objectives)({"text": printed})


def test_a_program_answers_with_a_json_object_or_with_numbers():
    fields = {"time": 1.5, "size": 2, "runs": [{"a": 1}]}
    for printed in (json.dumps(fields), json.dumps(fields, indent=2)):
        assert answer(f'{{"time": 9}}\n{{ warming up\n{printed}\r\n\n', "size", "time") == fields
    for printed in ("1.5 2", "1.5,2", "[1.5, 2]", "log\n1.5\t2"):
        assert answer(printed, "time", "size") == [1.5, 2]
    assert isnan(answer('{"time": null}', "time")["time"])


@pytest.mark.parametrize(
    ("printed", "objectives", "message"),
    [
        ('{"time": 1}', [], "name the objectives"),
        ('{"time": 1}', ["time", "size"], "no 'size', but a JSON object with time"),
        ("1 2 3", ["time", "size"], "a JSON object with time, size"),
        ("{'time': 1}", ["time"], "must print a JSON object"),
    ],
)
def test_a_wrong_answer_is_explained(printed, objectives, message):
    with pytest.raises(ValueError, match=message):
        answer(printed, *objectives)
