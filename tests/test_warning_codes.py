"""The source gives exactly the warnings that core/warning_codes.py declares, and the manual lists those."""

import ast
import json

import pytest

import fairtrial
from fairtrial.core.warning_codes import WAIVERS, WARNINGS
from tests.generated import ROOT, assert_in_page, table

PAGE = "docs/reference/warnings.md"


def codes_given(source):
    """The code of each `Notice(...)` in a module.

    It must be a string, a constant of the module, another notice's `code`, or the first parameter, called `code`, of a
    function in the module. Anything else is returned as it is written, and so counts as undeclared.
    """
    nodes = list(ast.walk(module := ast.parse(source)))
    constants = {ast.unparse(node.targets[0]): node.value for node in module.body if isinstance(node, ast.Assign)}
    givers, passed_on = {"Notice"}, set()
    for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
        if [argument.arg for argument in function.args.args if argument.arg != "self"][:1] == ["code"]:
            for code in first_arguments(ast.walk(function), {"Notice"}):
                if ast.unparse(code) == "code":
                    givers.add(function.name)
                    passed_on.add(code)
    found = set()
    for code in first_arguments(nodes, givers):
        if code not in passed_on and not (isinstance(code, ast.Attribute) and code.attr == "code"):
            value = constants.get(ast.unparse(code), code)
            found.add(value.value if isinstance(value, ast.Constant) else ast.unparse(value))
    return found


def first_arguments(nodes, functions):
    for node in nodes:
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in functions:
            yield next((given.value for given in node.keywords if given.arg == "code"), None) or node.args[0]


@pytest.mark.parametrize(
    ("source", "codes"),
    [
        ("Notice('new', message)", {"new"}),
        ("notices.Notice(message=message, code='new')", {"new"}),
        ("CODE = 'new'\nNotice(CODE, message)", {"new"}),
        ("def warn(code): return Notice(code, '')\nwarn('new')", {"new"}),
        ("Notice(notice.code, message)", set()),
        ("for code in codes: Notice(code, message)", {"code"}),
    ],
)
def test_no_way_of_writing_a_code_escapes_the_search(source, codes):
    assert codes_given(source) == codes


def test_each_warning_that_is_given_is_declared_and_each_that_is_declared_is_given():
    sources = (file.read_text(encoding="utf-8") for file in ROOT.glob("src/**/*.py"))
    given = {code for source in sources if "Notice(" in source for code in codes_given(source)}
    assert given == set(WARNINGS)


@pytest.mark.parametrize("kind", ["remedy", "withhold"])
def test_the_manual_lists_each_doubt_with_its_waiver(kind):
    rows = [[f"`{code}`", one.meaning, one.waiver] for code, one in sorted(WARNINGS.items()) if one.kind == kind]
    assert_in_page(PAGE, kind, table(["Code", "Meaning", "Once it is accepted"], rows))


def test_the_manual_lists_each_note():
    rows = [[f"`{code}`", one.meaning] for code, one in sorted(WARNINGS.items()) if one.kind == "note"]
    assert_in_page(PAGE, "note", table(["Code", "Meaning"], rows))


def test_the_manual_lists_what_else_can_be_accepted():
    doubts = {code for code, warning in WARNINGS.items() if warning.kind != "note"}
    rows = [[f"`{code}`", waiver] for code, waiver in sorted(WAIVERS.items()) if code not in doubts]
    assert_in_page(PAGE, "readings", table(["Code", "Once it is accepted"], rows))


@pytest.mark.parametrize(
    ("code", "beside"), [("target-leak", True), ("unused-option", False), ("from-elsewhere", True)]
)
def test_a_stored_warning_stands_beside_the_verdict_unless_it_is_declared_as_a_note(write, code, beside):
    stored = json.loads((ROOT / "tests/formats/compare.json").read_text(encoding="utf-8"))
    stored["warnings"] = [{"code": code, "message": "Look."}]
    text, line = fairtrial.load(write("result.json", json.dumps(stored))).to_text(), f" ({code}): Look."
    assert line in text
    assert (line in text.partition("\n\n")[0]) == beside


def test_each_remedy_and_each_doubt_can_be_accepted_and_a_note_cannot():
    assert {code for code, warning in WARNINGS.items() if warning.kind != "note"} < set(WAIVERS)
    with pytest.raises(fairtrial.InputError, match="is a note"):
        fairtrial.compare({"a": [1, 0], "b": [0, 1]}, accept="id-column")
