import pytest

from gpcore.report.plotting import Panels, house_style
from tests.report.invented import Invented


@pytest.fixture
def study(tmp_path):
    return Invented(tmp_path / "results")


@pytest.fixture
def undrawn(monkeypatch):
    """For tests of words and numbers: figures are built, but not laid out and saved."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)
    monkeypatch.setattr(Panels, "_arrange", lambda *_: True)
    with house_style():
        yield
