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
from gpcore.report.render import as_markdown
from gpcore.report.sections.models import undominated
from gpcore.study.results.stored import StoredModel
from tests.report.invented import pictures, read_csv, table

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

    model = StoredModel(LogisticRegression().fit(X, y).predict, X, y)
    write_report(study.folder, out, {"r0": model}.__getitem__)

    metrics = json.loads((out / "metrics.json").read_text())
    assert metrics == {"format": 1, "test_error": {"mine": {"a": 0.25, "b": 0.5, "c": 0.6}}}
    assert read_csv(out / "plots" / "scores.csv")[1] == ["mine: a", "mine", "a", "0.25"]
    figures = sorted(out.glob("figures/*.svg"))
    assert [f.stem for f in figures] == ["boundaries", "fronts", "scores_1"]
    for figure in figures:
        assert AWKWARD in "".join(ElementTree.parse(figure).getroot().itertext())
        pdf = figure.with_suffix(".pdf").read_bytes()
        assert re.search(rb"/MediaBox \[ 0 0 237.6 ", pdf)  # 3.3 inches
        assert b"/Type3" not in pdf
    readme, page = ((out / name).read_text("utf-8") for name in ("README.md", "report.html"))
    links = {out / link for link in re.findall(r"\]\(([^)]+)\)", readme)}
    assert {*out.glob("figures/*"), *out.glob("tables/*.csv")} <= links <= set(out.rglob("*"))
    index = (out / "tables" / "README.md").read_text("utf-8")
    assert all(f"({file.name}): " in index for file in out.glob("tables/*.csv"))
    assert set(re.findall(r'(?:src|href)="(data:|#|.)', page)) == {"data:", "#"}
    assert all(len(alt.split()) > 10 for alt in re.findall(r'alt="([^"]*)"', page))
    for fact in ("0123abc", "Some CPU", "seed 1", "early exit"):
        assert fact in readme
        assert fact in page
    assert "numpy 2.9" in (out / "tables" / "provenance.csv").read_text()
    assert "sum-of-mine" in (out / "tables" / "checksums.csv").read_text("utf-8")


def test_one_run_of_one_method_gives_the_same_files_twice(study, tmp_path):
    study.config["metrics"] = ["auc", "test_error"]
    study.add("mine", "a", [0.125])
    study.write()
    contents = []
    for out in (tmp_path / "first", tmp_path / "second"):
        write_report(study.folder, out, recall=None)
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
    write_report(study.folder, tmp_path / "out", recall=None)
    assert "1 run on 1 data set" in (tmp_path / "out" / "README.md").read_text("utf-8")


@pytest.mark.usefixtures("undrawn")
def test_a_method_never_wins_by_the_runs_that_survived(study):
    study.config["comparisons"] = [["steady", name] for name in ("lucky", "dead", "lucky", "dead")]
    for dataset in "de":
        study.add(dataset, "steady", [0.3, 0.31, 0.32])
        study.add(dataset, "lucky", [0.1, np.nan, 0.12])
        study.add(dataset, "dead", [np.nan] * 3)
    study.add("f", "steady", [0.3])
    answer, failures, overview, *_ = all_sections(study.write(), recall=None)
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
    write_report(study.folder, tmp_path / "out", recall=None)
    assert "Of 2 runs, 2 failed" in (tmp_path / "out" / "README.md").read_text("utf-8")
    assert list((tmp_path / "out" / "figures").iterdir())


@pytest.mark.usefixtures("undrawn")
def test_a_showcase_puts_a_typical_split_beside_the_answer(study):
    study.config["report"] = {"showcase": {"dataset": "d", "methods": ["a", "b"]}}
    study.add("d", "a", [0.1, 0.5, 0.3], formula=lambda error: f"x > {error}")
    study.add("d", "b", [0.2, 0.6, 0.4], formula=lambda error: f"y > {error}")
    study.datasets["d"]["attributes"] = 2
    X = pd.DataFrame({"x": [0.0, 1], "y": [0.0, 1]})
    model = StoredModel(lambda rows: (rows["x"] > 0.5).astype(int), X, np.array([0, 1]))
    answer, overview, *rest = all_sections(study.write(), {"r2": model, "r5": model}.__getitem__)
    assert [row["Formula"] for row in table(answer, "showcase")] == ["x > 0.3", "y > 0.4"]
    drawn = [each.name for section in (answer, overview, *rest) for each in pictures(section)]
    assert drawn == ["showcase", "scores_1"]


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize("report", [{}, {"contest": {"method": "m0"}}])
def test_a_large_study_has_a_short_report(study, report):
    study.config |= {"report": report, "comparisons": [["m0", "m1"]]}
    for dataset, method in np.ndindex(30, 3):
        errors = [0.1 + method / 50 + dataset / 999, 0.1 + method / 40]
        study.add(f"d{dataset}", f"m{method}", errors, formula="x + y > 1 and " * 9)
    sections = all_sections(study.write(), recall=None)
    readme = as_markdown("Title", sections)
    assert len(readme.split()) < 5000
    assert "(tables/test_error.csv)" in readme
    names = [each.name for section in sections for each in pictures(section)]
    assert len(names) == len(set(names))


def test_a_front_is_drawn_without_the_forms_that_lost():
    members = pd.DataFrame({"size": [1, 8, 11, 12, 12], "risk": [0.7, 0.3, 0.4, 0.25, 0.2]})
    assert undominated(members).to_numpy().tolist() == [[1, 0.7], [8, 0.3], [12, 0.2]]
