"""Repeated options, and wildcards where the shell leaves them alone."""

import subprocess
import sys

from typer.main import get_command

from tests.corpora import write

AS_ON_WINDOWS = """
import os, platform, types, typer.core
typer.core.os = types.SimpleNamespace(**{**vars(os), "name": "nt"})
platform.system = lambda: "Windows"
from ngramdb.__main__ import main
main()
"""


def test_every_option_that_takes_one_value_refuses_a_second(cli):
    tried = 0
    for name, command in get_command(cli.app).commands.items():
        for option in command.params:
            first, last = option.opts[0], option.opts[-1]
            if first.startswith("-") and not option.is_flag and not option.multiple:
                # With --help, a command that took the repeat would still do nothing.
                error = cli.error(name, first, 1, last, 2, "--help", status=2)
                assert "is given 2 times" in error
                tried += 1
    assert tried > 100


def test_a_flag_cannot_be_given_with_its_opposite(cli):
    error = cli.error("ingest", "c", "--text", "a", "--lowercase", "--keep-case", status=2)
    assert "--lowercase / --keep-case takes one value" in error


def test_lists_plain_flags_and_text_that_looks_like_an_option_may_repeat(cli):
    cli("ingest", "c", "--text", "--text", "--text", "a b", "--tokenizer", "whitespace")
    found = cli("count", "c", "--literal", "--literal", "--format=tsv", "--", "--text", "--text")
    assert found.stdout.splitlines()[1:] == ["--text\t1"] * 2


def test_on_windows_paths_are_expanded_and_patterns_are_not(tmp_path):
    def run(*args):
        command = [sys.executable, "-c", AS_ON_WINDOWS, *args, "--format", "tsv"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    (tmp_path / "texts").mkdir()
    for name in ("texts/a.txt", "texts/b.txt", "texts/c.md", "engine-notes.txt", "[e].txt"):
        write(name, "an engine and two engines")
    write("e.txt", "not this one")
    run("ingest", "c", "texts/*.txt", "[e].txt")
    assert run("count", "c", "engine*").splitlines()[1:] == ["engine*\t6"]
