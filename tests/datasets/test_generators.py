import numpy as np
import pytest
from scipy.stats import norm

from gpcore.datasets import generators
from gpcore.datasets.generators import draw, hastie_mixture


def densities(mixture, points):
    squares = ((points[:, None, None] - mixture.centres) ** 2).sum(axis=-1)
    scale = (2 * np.pi * mixture.variance) ** (points.shape[1] / 2)
    return np.exp(-squares / (2 * mixture.variance)).mean(axis=-1) / scale


def bayes_error_on_the_plane(mixture, points=200):
    axis, step = np.linspace(
        mixture.centres.min() - 2, mixture.centres.max() + 2, points, retstep=True
    )
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    return densities(mixture, grid).min(axis=1).sum() * step**2 / 2


def test_hasties_seed_is_the_first_with_the_books_bayes_error():
    seeds = range(generators.HASTIE_SEED + 1)
    near = [abs(bayes_error_on_the_plane(hastie_mixture(seed)) - 0.21) < 0.005 for seed in seeds]
    assert near.index(True) == generators.HASTIE_SEED


@pytest.mark.parametrize(("problem", "error"), [("ripley", 0.0894), ("hastie", 0.2065)])
def test_bayes_error_by_integration(problem, error):
    assert bayes_error_on_the_plane(generators.PROBLEMS[problem]) == pytest.approx(error, abs=3e-4)


@pytest.mark.parametrize(
    ("problem", "error"), [("ripley", 0.0894), ("hastie", 0.2065), ("gaussian10", norm.cdf(-0.5))]
)
def test_the_bayes_rule_makes_the_bayes_error_on_drawn_rows(problem, error):
    X, y = draw(problem, [50_000, 50_000], [0])
    predicted = densities(generators.PROBLEMS[problem], X.to_numpy()).argmax(axis=1)
    assert np.mean(predicted != y.cat.codes) == pytest.approx(error, abs=0.005)


def breimans_classes(problem):
    """For each class, the centres of an even mixture and their variance."""
    a = np.full(20, 2 / 20**0.5)
    blend, place = np.linspace(0.02, 0.98, 25)[:, None], np.arange(1, 22)
    h1, h2, h3 = (np.maximum(6 - abs(place - peak), 0) for peak in (11, 15, 7))
    return {
        "twonorm": [([a], 1), ([-a], 1)],
        "threenorm": [([a, -a], 1), ([a * np.tile([1, -1], 10)], 1)],
        "ringnorm": [([0 * a], 4), ([a / 2], 1)],
        "waveform": [(blend * p + (1 - blend) * q, 1) for p, q in ((h1, h2), (h1, h3), (h2, h3))],
    }[problem]


@pytest.mark.parametrize(
    ("problem", "error"),
    [("twonorm", 0.023), ("threenorm", 0.105), ("ringnorm", 0.015), ("waveform", 0.135)],
)
def test_breimans_problems_have_their_bayes_errors(problem, error):
    classes = breimans_classes(problem)
    X, y = draw(problem, [8000] * len(classes), [0])
    each = [densities(generators.Mixture(np.array([c]), v), X.to_numpy()) for c, v in classes]
    assert np.mean(np.hstack(each).argmax(axis=1) != y.cat.codes) == pytest.approx(error, rel=0.1)


def test_a_problem_needs_rows_for_each_of_its_classes():
    with pytest.raises(ValueError, match="has 3 classes"):
        draw("waveform", [5, 5], [0])


def test_unbalanced_is_learnable_but_not_by_a_line():
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.tree import DecisionTreeClassifier

    train, test = (draw("unbalanced", [3000, 3000], [seed]) for seed in (0, 1))
    tree = DecisionTreeClassifier(min_samples_leaf=10, random_state=0).fit(*train).score(*test)
    line = LinearDiscriminantAnalysis().fit(*train).score(*test)
    assert tree > 0.85
    assert line < 0.75


def test_an_unknown_problem_gets_the_choices():
    with pytest.raises(ValueError, match=r"'riply'.*ripley"):
        draw("riply", [1, 1], [0])


def test_a_rule_on_a_category_gives_the_labels():
    X, y = draw("cable", [300, 200], [0], wide=True)
    assert y.value_counts().to_dict() == {"0": 300, "1": 200}
    assert (
        (X.amps / X.area > X.metal.map({"copper": 6, "aluminium": 4}).astype(int)) == (y == "1")
    ).all()


def test_wrong_labels_of_many_classes_go_to_every_other_class():
    X, y = draw("crowding", [2000] * 4, [0], wrong=0.1)
    shifts = (y.cat.codes - np.digitize(X.people / (X.length * X.width), [0.5, 1, 2])) % 4
    assert np.bincount(shifts) / len(y) == pytest.approx([0.9, *[0.1 / 3] * 3], abs=0.01)
