import io
import re

import pytest
from rich.console import Console

from fairtrial.cli.commands import _COMMANDS, app

FIRST_FLAGS = {
    "blind seal" if hasattr(function, "command") else function.__name__: flags.split()
    for commands in _COMMANDS.values()
    for function, flags in commands
}


def panels(name, width=80):
    """The lines of each panel of a command's help, by its title, on a terminal of this width."""
    page = io.StringIO()
    app.help_print(name.split(), console=Console(file=page, width=width, color_system=None))
    assert page.getvalue().startswith(f"Usage: fairtrial {name}")
    found = re.findall(r"(?s)╭─ (.*?) ─+╮\n(.*?)╰", page.getvalue())
    return {title: [line[2:-1].rstrip() for line in body.splitlines()] for title, body in found}


def flags_in(lines):
    return [found[1] for line in lines if (found := re.match(r"[* ]{0,3}(--[a-z-]+)", line))]


def test_the_commands_stand_in_groups_with_one_line_each():
    assert [(title, " ".join(line.split()[0] for line in lines)) for title, lines in panels("").items()] == [
        ("Start here", "demo compare run"),
        ("Other comparisons", "rank arena race"),
        ("Plan and explain", "power curve sweep synth"),
        ("Keep the test honest", "split audit blind"),
        ("Write it up", "report"),
        ("About fairtrial", "--help --version"),
    ]


@pytest.mark.parametrize("name", FIRST_FLAGS)
def test_a_few_flags_come_first_and_none_comes_twice(name):
    shown = {title: flags_in(lines) for title, lines in panels(name).items() if title != "Arguments"}
    assert next(iter(shown.items())) == ("Most used", FIRST_FLAGS[name])
    assert len(FIRST_FLAGS[name]) <= 10
    every = [flag for flags in shown.values() for flag in flags]
    assert len(every) == len(set(every))


@pytest.mark.parametrize("name", [*FIRST_FLAGS, "blind declare", "blind log"])
def test_each_flag_and_argument_has_a_text_with_no_break_of_its_own(name):
    for lines in panels(name, width=400).values():
        for line in lines:
            assert re.fullmatch(r"[* ]{0,3}(--[a-z-]+( \S+)?|[A-Z]+)  +[^\[ ].*", line)
            assert "STR..." not in line
