import pytest

from tests.study.folders import write_own_table


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder but for a user's table, own.csv."""
    monkeypatch.chdir(tmp_path)
    write_own_table(tmp_path)
    return tmp_path
