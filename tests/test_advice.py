"""Every option that any message of the package suggests exists, in the library and on the command line."""

import argparse
import ast
import inspect
import re
import shlex
import subprocess
import sys
from dataclasses import fields
from importlib import import_module
from pathlib import Path

import pytest

import voomkit as vk
from voomkit import cli
from voomkit.errors import flag, option, quoted, spelled_as_flags
from voomkit.options import Reading

TREES = [ast.parse(path.read_text(encoding="utf-8")) for path in Path(vk.__file__).parent.rglob("*.py")]
NODES = [node for tree in TREES for node in ast.walk(tree)]


def parser_of(command):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    import_module(cli.COMMANDS[command][0]).add_arguments(parser)
    return parser


FLAGS = {name for command in cli.COMMANDS for name in parser_of(command)._option_string_actions}


def suggested():
    """The name of each option in a call of `option`, with its value where that is written out."""
    for node in NODES:
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "option":
            name, *values = (
                argument.value if isinstance(argument, ast.Constant) else None for argument in node.args
            )
            if name:
                yield name, values[0] if values else True


@pytest.mark.parametrize(("name", "value"), sorted(set(suggested()), key=str))
def test_a_suggested_option_is_accepted(name, value):
    parser = parser_of("report")
    if flag(name) not in parser._option_string_actions:
        assert flag(name) in FLAGS or name in inspect.signature(vk.compare).parameters
    elif value is not None:
        with spelled_as_flags():
            parser.parse_args(shlex.split(option(name, value)))
        if name in {each.name for each in fields(vk.Options)}:
            vk.Options(**eval(f"dict({option(name, value)})"))


def test_a_suggested_keyword_is_taken_by_the_library_or_is_the_reports_own():
    takers = (vk.Options, Reading, vk.Steps, vk.read_counts, vk.analyze_by, vk.compare)
    keywords = {name for taker in takers for name in inspect.signature(taker).parameters}
    is_command = re.compile(r"voomkit\.(report|assignments)|argparse").search
    library = [tree for tree in TREES if not is_command(ast.dump(tree))]
    calls = [node for tree in library for node in ast.walk(tree) if isinstance(node, ast.Call)]
    named = {
        getattr(call.args[0], "value", None) for call in calls if getattr(call.func, "id", "") == "option"
    }
    assert {name for name in named if isinstance(name, str)} - keywords == set()


def test_a_flag_that_is_spelt_out_in_a_message_exists():
    sentences = [
        node.value for node in NODES if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    spelt = {name for text in sentences for name in re.findall(r"(?<= )--[a-z][a-z0-9-]+", text)}
    assert len(spelt) > 5 and spelt - FLAGS == set()


WORDS = [
    "plain",
    "drug X vs vehicle",
    "~ a + b*c",
    "it's",
    'say "no"',
    "$HOME `id`",
    "a\\b",
    "50% (w/v)",
    "é;&|<>#",
]


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a POSIX shell")
@pytest.mark.parametrize("word", WORDS)
def test_a_shell_reads_a_quoted_word_back(word):
    assert subprocess.check_output(f"printf %s {quoted(word)}", shell=True).decode() == word


@pytest.mark.parametrize("word", WORDS)
def test_windows_gets_double_quotes(word, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert quoted(word) in (word, '"' + word.replace('"', '\\"') + '"') and (
        " " not in word or quoted(word) != word
    )
