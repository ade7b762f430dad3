"""Typesetting with a real LaTeX."""

import shutil
import subprocess

import pytest


def typeset(folder, packages, body):
    """The log of a document that must compile without an error."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs LaTeX, pdflatex")
    opening = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
    (folder / "page.tex").write_text(f"{opening}\n{body}\n\\end{{document}}\n", encoding="utf-8")
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "page.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace", timeout=300)
    assert done.returncode == 0, done.stdout[-3000:]
    return done.stdout
