"""The real DVC around the real Snakemake. Every test starts from one committed and pushed study."""

import json
import re
import shutil

import pytest
import yaml

from gpcore.study.results.tables import read_table
from gpcore.study.runs.blocks import read_block
from tests.study.folders import OWN, TREE, blocks, make_folder, tables, write_study
from tests.workflow.commands import call, rules_run, snakemake

STUDY = "config/studies/mini.yaml"
DEPTH = f"{STUDY}:methods.tree.params.max_depth"


def methods(depth):
    return {"tree": TREE | {"params": {"max_depth": depth}}}


def sizes(folder):
    return set(read_table(folder / "reports" / "mini" / "runs.parquet")["n_nodes"])


def stages_run(output):
    return re.findall(r"Running stage '(\w+)@", output)


def lock(folder):
    return yaml.safe_load((folder / "dvc.lock").read_text())["stages"]


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    root = tmp_path_factory.mktemp("dvc")
    folder = make_folder(root / "origin", methods=methods(1))
    call(folder, "git", "init")
    call(folder, "git", "add", ".")
    call(folder, "git", "commit", "-m", "Describe a study")
    call(folder, "dvc", "repro", GPCORE_MIRROR="/a/secret/mirror")
    call(folder, "git", "add", ".")
    call(folder, "git", "commit", "-m", "Run it")
    remote = f"[core]\nremote = shared\n['remote \"shared\"']\nurl = {root / 'remote'}\n"
    (folder / ".dvc" / "config.local").write_text(remote)
    call(folder, "dvc", "push")
    return folder


@pytest.fixture
def clone(origin, tmp_path):
    call(tmp_path, "git", "clone", str(origin), "clone")
    return tmp_path / "clone"


@pytest.fixture
def pulled(origin, clone):
    shutil.copy(origin / ".dvc" / "config.local", clone / ".dvc")
    call(clone, "dvc", "pull")
    return clone


def test_git_gets_the_small_files_and_the_report_names_its_commit(origin):
    tracked = set(call(origin, "git", "ls-files", "data", "reports").split())
    small = ("README.md", "metrics.json", "runs.parquet", "study.json", "plots/scores.csv")
    assert {f"reports/mini/{name}" for name in small} <= tracked
    assert not any("data/" in name or "fronts.p" in name or ".html" in name for name in tracked)
    study = (origin / "reports" / "mini" / "study.json").read_text()
    parent = call(origin, "git", "rev-parse", "HEAD~").strip()
    assert json.loads(study)["provenance"]["commit"] == parent
    assert "secret" not in study + (origin / "dvc.lock").read_text()


def test_dvc_shows_stages_of_which_one_is_always_changed_and_metrics_that_fit_a_screen(origin):
    edges = re.findall(r'"(\w+)@mini" -> "(\w+)@mini"', call(origin, "dvc", "dag", "--dot"))
    assert {("keys", "prepare"), ("prepare", "evolve"), ("evolve", "report")} <= set(edges)
    assert json.loads(call(origin, "dvc", "status", "--json")) == {"keys@mini": ["always changed"]}
    lines = call(origin, "dvc", "metrics", "show").splitlines()
    assert "test_error" in lines[0]
    assert max(map(len, lines)) <= 80


def test_a_fresh_clone_says_from_which_stage_a_study_is_behind(clone):
    assert call(clone, "gpcore", "keys", "--behind") == "mini is up to date.\n"
    study = yaml.safe_load((clone / STUDY).read_text())
    for change, stage in ({"title": "Another"}, "report"), ({"methods": methods(2)}, "evolve"):
        (clone / STUDY).write_text(yaml.safe_dump(study | change))
        assert f"behind, from its {stage} stage on" in call(clone, "gpcore", "keys", "--behind")


def test_snakemake_redoes_nothing_after_dvc(origin):
    assert "Nothing to be done" in snakemake(origin)


def test_a_colleague_recomputes_nothing_until_a_setting_changes(origin, pulled):
    assert blocks(pulled) == blocks(origin)
    assert (pulled / "reports" / "mini" / "report.html").exists()
    assert stages_run(call(pulled, "dvc", "repro")) == ["keys"]
    assert call(pulled, "git", "status", "--porcelain") == ""

    # With pulled data and none of Snakemake's records, dates alone would accept the old runs.
    assert not (pulled / ".snakemake").exists()
    assert "Nothing to be done" in snakemake(pulled)
    write_study(pulled, methods=methods(2))
    assert "evolve" in rules_run(call(pulled, "dvc", "repro"))
    assert sizes(origin) == {3}
    assert max(sizes(pulled)) > 3
    assert re.search(r"means/tree.json +test_error", call(pulled, "dvc", "metrics", "diff"))
    plots = json.loads(call(pulled, "dvc", "plots", "diff", "--json"))["data"]
    assert set(plots["reports/mini/plots/scores.csv"][0]["revisions"]) == {"HEAD", "workspace"}


def test_a_setting_tried_undone_and_set_again_gives_its_own_results(pulled):
    call(pulled, "dvc", "exp", "run", "-S", f"{DEPTH}=2")
    tried = tables(pulled / "reports" / "mini")
    assert max(sizes(pulled)) > 3
    call(pulled, "git", "checkout", "HEAD", "--", ".")
    call(pulled, "dvc", "checkout")
    assert sizes(pulled) == {3}

    # Snakemake's records now describe the experiment, while the files are the restored ones.
    write_study(pulled, methods=methods(2))
    call(pulled, "dvc", "repro")
    assert tables(pulled / "reports" / "mini") == tried


def test_with_no_remote_one_study_leaves_the_record_and_results_of_another(origin, clone):
    call(clone, "dvc", "repro")
    assert tables(clone / "reports" / "mini") == tables(origin / "reports" / "mini")
    record, runs = lock(clone)["evolve@mini"], blocks(clone)

    write_study(clone, "other", runs=1)
    (clone / "config" / "config.yaml").write_text("study: other\n")
    snakemake(clone)
    assert not rules_run(call(clone, "dvc", "repro"))
    call(clone, "dvc", "checkout")
    assert lock(clone).keys() >= {"evolve@mini", "evolve@other"}
    assert lock(clone)["evolve@mini"] == record
    assert runs.items() < blocks(clone).items()
    assert (clone / "reports" / "mini" / "report.html").exists()

    # Nor does a checkout straight after the choice remove the runs that were recorded last.
    runs = blocks(clone)
    (clone / "config" / "config.yaml").write_text("study: mini\n")
    call(clone, "dvc", "checkout")
    assert blocks(clone) == runs


def test_each_stage_does_its_own_work_when_only_the_rows_can_count_the_splits(tmp_path):
    datasets = [OWN | {"name": name, "group": "ward"} for name in ("one", "two")]
    splitter = {"estimator": "sklearn.model_selection.LeaveOneGroupOut"}
    folder = make_folder(tmp_path / "study", datasets=datasets, splitter=splitter, runs=1)
    call(folder, "git", "init")
    _, _, *stages = call(folder, "dvc", "repro").split("Running stage")
    assert [rules_run(output) for output in stages[:2]] == [["prepare"] * 2, ["evolve"] * 2]
    assert json.loads(call(folder, "dvc", "status", "--json")) == {"keys@mini": ["always changed"]}


@pytest.mark.parametrize("kind", ["symlink", "hardlink"])
def test_a_pass_never_writes_through_a_link_into_the_cache(pulled, kind):
    call(pulled, "dvc", "config", "cache.type", kind)
    call(pulled, "dvc", "checkout", "--relink")
    copy = pulled / "reports" / "mini" / "predictions.parquet"
    assert copy.is_symlink() or copy.stat().st_nlink > 1
    cache = {p: p.read_bytes() for p in pulled.glob(".dvc/cache/files/**/*") if p.is_file()}
    write_study(pulled, methods=methods(1), splits=3)
    snakemake(pulled, "results")
    assert read_table(copy)["run_id"].nunique() == 6
    assert all(path.read_bytes() == content for path, content in cache.items())


def test_a_dry_run_follows_the_settings_and_says_what_it_cannot_know(pulled):
    output = call(pulled, "dvc", "repro", "--dry")
    assert stages_run(output) == ["keys"]
    assert "cannot know whether code" in output
    write_study(pulled, methods=methods(2))
    assert "evolve" in stages_run(call(pulled, "dvc", "repro", "--dry"))


def test_a_dry_run_in_a_fresh_clone_lists_every_stage(clone):
    assert stages_run(call(clone, "dvc", "repro", "--dry")) == [
        "keys",
        "prepare",
        "evolve",
        "report",
    ]


@pytest.mark.parametrize("shell", ["fish", "tcsh"])
def test_the_login_shell_need_not_be_sh(pulled, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    output = call(pulled, "dvc", "repro", "--force", "prepare", SHELL=shutil.which(shell))
    assert "Nothing to be done" in output
    assert "workflow/profiles/local" in output.split("> sh")[1].split("\n", 1)[1]


def test_an_edit_to_code_that_no_import_statement_names_reaches_the_record(tmp_path):
    methods = {"own": {"estimator": "mine.Mine"}, "tree": TREE}
    folder = make_folder(tmp_path / "study", methods=methods, splits=1, runs=1)
    (folder / "mine.py").write_text(
        "from gpcore import SubsetGPClassifier\n"
        "class Mine(SubsetGPClassifier):\n"
        "    def fit(self, X, y):\n"
        "        self.set_params(generations=3, selection='ops.choose')\n"
        "        return super().fit(X, y)\n"
    )
    choose = "def choose(errors, count, random):\n    return [errors.sum(1).{}()] * count\n"
    (folder / "ops.py").write_text(choose.format("argmin"))
    (folder / "plots.py").touch()
    call(folder, "git", "init")
    call(folder, "dvc", "repro")
    before = blocks(folder)
    (folder / "plots.py").write_text("UNRELATED = 1")
    assert stages_run(call(folder, "dvc", "repro")) == ["keys"]
    (folder / "ops.py").write_text(choose.format("argmax"))
    rules = rules_run(call(folder, "dvc", "repro"))
    assert [rule for rule in rules if "publish" not in rule] == [
        "evolve",
        "aggregate",
        "report",
        "all",
    ]
    (new,) = blocks(folder).keys() - before.keys()
    [(_, record)] = read_block(folder / new)
    runs = read_table(folder / "reports" / "mini" / "runs.parquet")
    assert runs.loc[0, ["formula", "fit_seconds"]].tolist() == [
        record["formula"],
        record["fit_seconds"],
    ]
