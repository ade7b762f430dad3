import numpy as np
import pandas as pd
import pytest

from gpcore.report.sections.convergence import convergence_section, quartile_curves
from tests.report.invented import pictures

pytestmark = pytest.mark.usefixtures("undrawn")


def steps(error):
    return [
        {"step": k, "evaluations": 100 * k, "seconds": k / 10, "n_nodes": 3 * k}
        | {"train_error": error / k / 2, "test_error": error + 0.3 - 0.1 * k}
        for k in (1, 2, 3)
    ]


def test_a_run_keeps_its_latest_record_until_the_next_and_after_its_end():
    records = pd.DataFrame({"run_id": list("aabbb"), "x": [1, 2, 1, 3, 5], "y": [8, 4, 6, 2, 0]})
    lower, median, upper = quartile_curves(records, "x", "y", np.array([1, 2.5, 3, 5]))
    assert list(median) == [7, 5, 3, 2]
    assert (lower[-1], upper[-1]) == (1, 3)


def test_every_method_with_a_history_is_drawn_with_what_it_has(study):
    study.method("extra", auxiliary=True)
    study.add("d", "whole", [[0.1, 0.2, 0.6]], history=steps)
    study.add("d", "extra", [0.1], history=[{"step": 4, "train_error": 0.25}])
    study.add("d", "silent", [0.1], history=[{"step": 1, "class": "0", "n_nodes": 5}])
    (picture,) = pictures(convergence_section(study.write()))
    assert "against evaluations, CPU seconds and steps." in picture.alt
    assert "test error of 0.200, size in nodes of 9." in picture.alt
    assert "extra ends with a median training error of 0.250." in picture.alt
    assert "silent" not in picture.alt


def test_there_is_no_section_without_a_history(study):
    study.add("d", "old", [0.1], history=[{"step": 1, "best_risk": 0.5}])
    assert convergence_section(study.write()) is None


def test_of_many_data_sets_enough_are_drawn_to_show_every_method(study):
    history = [{"step": 1, "n_nodes": 3}]
    for index in range(14):
        study.add(f"d{index}", "a" if index < 13 else "b", [0.1], history=history)
    (picture,) = pictures(convergence_section(study.write()))
    assert "Of the 14 data sets with a history, 5 are drawn." in picture.caption
    assert "b ends with" in picture.alt
