"""The examples in the README and the docs run, and print what the README says that they do."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def test_the_readmes_commands_print_its_formula(tmp_path):
    (commands,) = (block for block in blocks(PAGES[0], "sh") if "gpcore fit" in block)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = subprocess.check_output(
        ["sh", "-ec", commands.replace("./run ", "")],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        text=True,
    )
    assert blocks(PAGES[0], "text")[0] in printed
    assert 'FROM "people"' in printed


@pytest.mark.parametrize("page", ["docs/rules.md", "docs/exports.md"])
def test_the_first_example_prints_what_follows_it(page, capsys):
    exec(blocks(ROOT / page, "python")[0], {})
    assert capsys.readouterr().out.startswith(blocks(ROOT / page, "text")[0])


@pytest.mark.parametrize(
    "page", ["README.md", "docs/estimators.md", "docs/vicinal-risk.md", "docs/coevolution.md"]
)
def test_python_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(ROOT / page, "python")), {})
    assert "risk" in capsys.readouterr().out


@pytest.mark.parametrize("page", ["docs/operators.md", "docs/own-search.md", "docs/editing.md"])
def test_the_recipes_run_and_learn(page, capsys):
    code = "\n".join(blocks(ROOT / page, "python"))
    exec(code, {})
    scores = re.findall(r"^accuracy (.*)", capsys.readouterr().out, re.M)
    assert len(scores) == code.count('print("accuracy"')
    assert min(map(float, scores)) > 0.85


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_refit_example_prints_intervals(capsys):
    exec("\n".join(blocks(ROOT / "docs" / "refit.md", "python")), {})
    assert "odds_ratio" in capsys.readouterr().out
