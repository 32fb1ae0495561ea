"""The manual's examples run, and print what it says. NGRAMDB_REWRITE_DOCS=1 records them anew."""

import inspect
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

import ngramdb
from ngramdb.cli.reference import reference
from ngramdb.models.live.methods.registry import METHODS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(console|python|sql)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text_of(page):
    return (ROOT / page).read_text("utf-8")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(text_of(p))], ids=lambda p: p.name
)
def test_a_pages_examples_run_as_shown(cli, page):
    shutil.copytree(ROOT / "examples", "examples")
    names = {}

    def run(block):
        language, code = block.groups()
        if language == "python":
            exec(code, names)
        elif language == "sql":
            assert cli.rows("sql", code), code
        else:
            commands = re.findall(r"^\$ (ngramdb .*)$", code, re.MULTILINE)
            code = "".join(f"$ {line}\n{cli(*shlex.split(line)[1:]).output}" for line in commands)
        return f"```{language}\n{code}```"

    found = EXAMPLE.sub(run, text_of(page))
    if os.environ.get("NGRAMDB_REWRITE_DOCS"):
        page.write_text(found, "utf-8")
        for image in Path().glob("*.png"):
            if f"images/{image}" in found:
                shutil.copy(image, ROOT / "docs/images")
    assert found == text_of(page)


def test_the_tutorial_can_be_run_twice(cli):
    shutil.copytree(ROOT / "examples", "examples")
    commands = re.findall(r"^\$ ngramdb (ingest .*)$", text_of("docs/tutorial.md"), re.MULTILINE)
    added = [cli.rows(*shlex.split(line))[0]["added"] for line in commands * 2]
    assert all(added[: len(commands)]) and not any(added[len(commands) :])


def test_the_command_reference_is_current():
    assert text_of("docs/cli.md") == reference(), "run: make generated"


def test_the_api_page_has_every_public_name():
    page = text_of("docs/python.md")
    for owner in (ngramdb.Database, ngramdb.Corpus, ngramdb.Model, ngramdb.FrozenModel):
        for name, _ in inspect.getmembers(owner):
            assert name.startswith("_") or re.search(rf"`{name}[`(]", page), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_models_page_has_true_perplexities(ptb, data):
    page = text_of("docs/models.md")
    assert all(f"`{name}`" in page for name in METHODS)
    rows = re.findall(r"^\| `(--smoothing .*?)` \| ([\d.,]+) \|", page, re.MULTILINE)
    assert len(rows) >= 10
    for typed, shown in rows:
        words = typed.replace("--", "").split()
        options = {"order": "3"} | dict(zip(words[::2], words[1::2], strict=True))
        numbers = {name: float(options.pop(name)) for name in ("k", "discount") if name in options}
        held_out = data / "ptb" / options.pop("tune-on") if "tune-on" in options else None
        model = ptb.model(int(options.pop("order")), tune_on=held_out, **options, **numbers)
        assert f"{model.perplexity(data / 'ptb/ptb.test.txt').perplexity:,.1f}" == shown, typed
