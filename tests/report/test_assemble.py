import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from gpcore.report import write_report
from gpcore.report.assemble import all_sections
from gpcore.report.document import Picture
from tests.report.invented import read_csv, table

AWKWARD = "_<b>$x^$ 名前"


def test_a_whole_report(study, tmp_path):
    study.config["comparisons"] = [["a", "b"]]
    study.method("a", label=AWKWARD, estimator="gpcore.VicinalGPClassifier")
    study.add("mine", "a", [[0.1, 0.2, 0.9], [0.3]], formula="x0 > 1", front=[(1, 0.2, 0)])
    study.add("mine", "b", [0.4, 0.6])
    study.add("mine", "c", [0.5, 0.7])
    study.datasets["mine"] |= {"title": AWKWARD, "attributes": 2}
    study.write()
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)), columns=["$a^$", "b"])
    y = (X["b"] > 0).astype(int)
    out = tmp_path / "report"
    (out / "figures").mkdir(parents=True)
    (out / "figures" / "stale.svg").touch()

    write_report(study.folder, out, {"r0": (LogisticRegression().fit(X, y), X, y)}.__getitem__)

    metrics = json.loads((out / "metrics.json").read_text())
    assert metrics == {"format": 1, "test_error": {"mine": {"a": 0.25, "b": 0.5, "c": 0.6}}}
    assert read_csv(out / "plots" / "scores.csv")[1] == ["mine: a", "mine", "a", "0.25"]
    figures = sorted(out.glob("figures/*.svg"))
    assert [f.stem for f in figures] == ["boundaries", "critical_difference", "fronts", "scores_1"]
    for figure in figures:
        assert AWKWARD in "".join(ElementTree.parse(figure).getroot().itertext())
        pdf = figure.with_suffix(".pdf").read_bytes()
        assert re.search(rb"/MediaBox \[ 0 0 237.6 ", pdf)  # 3.3 inches
        assert b"/Type3" not in pdf
    readme, page = ((out / name).read_text("utf-8") for name in ("README.md", "report.html"))
    links = re.findall(r"\]\(([^)]+)\)", readme)
    files = [*out.glob("figures/*"), *out.glob("tables/*")]
    assert sorted(links) == sorted(file.relative_to(out).as_posix() for file in files)
    assert set(re.findall(r'(?:src|href)="(data:|#|.)', page)) == {"data:", "#"}
    assert all(len(alt.split()) > 10 for alt in re.findall(r'alt="([^"]*)"', page))
    for fact in ("0123abc", "numpy 2.9", "Some CPU", "sum-of-mine", "seed 1", "early exit"):
        assert fact in readme
        assert fact in page


def test_one_run_of_one_method_gives_the_same_files_twice(study, tmp_path):
    study.config["metrics"] = ["auc", "test_error"]
    study.add("mine", "a", [0.125])
    study.write()
    contents = []
    for out in (tmp_path / "first", tmp_path / "second"):
        write_report(study.folder, out, refit=None)
        contents.append([file.read_bytes() for file in sorted(out.rglob("*.*"))])
    assert contents[0] == contents[1]
    readme = (tmp_path / "first" / "README.md").read_text("utf-8")
    assert "No compared run has a value for AUC." in readme
    assert "The test error of a is 0.125 on mine." in readme
    assert not re.search(r"\bnan\b", readme)


def test_a_study_of_auxiliary_methods_alone_still_has_a_report(study, tmp_path):
    study.method("a", auxiliary=True)
    study.add("mine", "a", [0.1])
    study.write()
    write_report(study.folder, tmp_path / "out", refit=None)
    assert "1 run on 1 data set" in (tmp_path / "out" / "README.md").read_text("utf-8")


@pytest.mark.usefixtures("undrawn")
def test_a_method_never_wins_by_the_runs_that_survived(study):
    study.config["comparisons"] = [["steady", name] for name in ("lucky", "dead", "lucky", "dead")]
    for dataset in "de":
        study.add(dataset, "steady", [0.3, 0.31, 0.32])
        study.add(dataset, "lucky", [0.1, np.nan, 0.12])
        study.add(dataset, "dead", [np.nan] * 3)
    study.add("f", "steady", [0.3])
    answer, failures, overview, *_ = all_sections(study.write(), refit=None)
    *sentences, picture = answer.summary
    assert isinstance(picture, Picture)
    assert len(sentences) == 4
    assert "steady has the best average rank" in sentences[0]
    assert sentences[2].startswith("Of the 4 comparisons, counting only the runs that finished")
    assert sentences[-1].startswith("Of 19 runs, 8 failed, in dead and lucky")
    assert [list(row.values()) for row in table(failures, "failures")] == [
        [method, dataset, count, 3, "Oops: no luck"]
        for method, count in (("dead", 3), ("lucky", 1))
        for dataset in "de"
    ]
    scores = next(each for each in overview.elements if getattr(each, "name", "") == "test_error")
    cells = [(cell.text, cell.bold) for cell in scores.rows[0][1:]]
    assert cells == [("0.310 ± 0.010", True), ("0.110† ± 0.014", False), ("–†", False)]


def test_a_study_in_which_every_run_failed_has_a_report(study, tmp_path):
    study.config["report"] = {
        "contest": {"method": "a"},
        "coevolution": {"pgpc": "a", "archives": ["a"]},
        "vicinal": {"erm": "a", "vrm": "b"},
    }
    study.add("d", "a", [np.nan])
    study.add("d", "b", [np.nan], swept={"sigma2": 1})
    study.write()
    write_report(study.folder, tmp_path / "out", refit=None)
    assert "Of 2 runs, 2 failed" in (tmp_path / "out" / "README.md").read_text("utf-8")
    assert list((tmp_path / "out" / "figures").iterdir())
