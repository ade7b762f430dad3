"""Where the Snakefile, dvc.yaml, workflow/ and config/ that came with this gpcore are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent

# A wheel carries them inside the package (see pyproject.toml); a checkout has them beside it.
SHIPPED = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parent
