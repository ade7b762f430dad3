import sys

import pytest

from tests.study.folders import write_own_table


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder but for a user's table, own.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])  # planning adds the working folder
    write_own_table(tmp_path)
    return tmp_path
