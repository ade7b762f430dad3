"""gpcore as Snakemake's users expect it: as a module, cut down with --config, and with conda."""

import shutil

import pytest

from gpcore.study.results.tables import read_table
from tests.study.folders import OWN, TREE, make_folder, write_own_table, write_study
from tests.study.rivals import make_environment
from tests.workflow.commands import call, rules_run, snakemake

HOST = """
from gpcore.shipped import SHIPPED

configfile: "config/config.yaml"

module gp:
    snakefile: str(SHIPPED / "Snakefile")
    config: config
    prefix: "{prefix}"

use rule * from gp as gp_*

rule copy:
    input: gp.REPORT / "runs.parquet"
    output: "copy.parquet"
    shell: "cp {{input}} {{output}}"
"""


def test_as_a_module_of_a_workflow_that_has_settings_of_its_own(tmp_path):
    prefix, target = "deep/gp", "copy.parquet"
    splitter = {"estimator": "sklearn.model_selection.LeaveOneGroupOut"}  # for the checkpoint
    write_study(tmp_path, datasets=[OWN | {"group": "ward"}], splitter=splitter, runs=1)
    write_own_table(tmp_path)
    (tmp_path / "config" / "config.yaml").write_text("study: mini\nsamples: [a, b]\n")
    (tmp_path / "Snakefile").write_text(HOST.format(prefix=prefix))
    assert "gp_evolve" in rules_run(snakemake(tmp_path, target))
    assert len(read_table(tmp_path / prefix / "reports" / "mini" / "runs.parquet")) == 2
    assert not (tmp_path / "data").exists()
    assert "Nothing to be done" in snakemake(tmp_path, target)
    (tmp_path / "Snakefile").write_text(HOST.format(prefix=""))
    assert "gp_prepare" in rules_run(snakemake(tmp_path, "gp_all", "--dry-run"))


def test_one_method_runs_alone_in_its_own_python_and_its_child_is_timed(tmp_path):
    spin = "import time\nwhile time.process_time() < 0.3: pass"
    rival = {"estimator": "rival.Stump", "environment": "env/bin/python", "runs": 1}
    rival["params"] = {"act": f"subprocess.run([sys.executable, '-c', {spin!r}])"}
    absent = {"estimator": "absent.Rival", "datasets": ["wbc"]}  # neither installed nor at hand
    keys = {"methods": {"absent": absent, "rival": rival}, "comparisons": [["absent", "rival"]]}
    folder = make_folder(tmp_path / "study", **keys)
    make_environment(folder / "env")
    snakemake(folder, "results", "--config", "methods=rival")
    runs = read_table(folder / "reports" / "mini" / "runs.parquet")
    assert runs["method"].tolist() == ["rival"] * 2
    assert runs["fit_seconds"].min() >= 0.3


@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda")
def test_snakemake_deploys_a_rivals_conda_file(tmp_path):
    """The file names no package, so that no channel is asked. Its script brings the Python."""
    rival = {"estimator": "rival.Stump", "environment": "rival.yaml"}
    folder = make_folder(tmp_path / "study", methods={"rival": rival, "tree": TREE})
    make_environment(tmp_path / "env")
    (folder / "rival.yaml").write_text("channels: []\ndependencies: []\n")
    (folder / "rival.post-deploy.sh").write_text(
        f"""#!/bin/sh
        mkdir -p "$CONDA_PREFIX/bin" && cd "$CONDA_PREFIX/bin"
        printf '#!/bin/sh\\nexec {tmp_path}/env/bin/python "$@"' > python && chmod +x python
        """
    )
    assert "Activating conda environment" in snakemake(folder, "results")
    assert "Nothing to be done" in snakemake(folder, "results")
    output = call(folder, "gpcore", "rerun", "--dataset", "own", "--method", "rival")
    assert "in each of 4 runs" in output
