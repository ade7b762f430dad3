import pytest

from tests.workflow.slurm import running_slurm


@pytest.fixture
def cluster(request):
    with running_slurm(accounting=getattr(request, "param", None) == "accounting") as cluster:
        yield cluster
