import pytest

from tests.workflow.slurm import running_slurm


@pytest.fixture
def cluster():
    with running_slurm() as cluster:
        yield cluster
