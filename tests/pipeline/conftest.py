from tests.study.conftest import folder  # noqa: F401
