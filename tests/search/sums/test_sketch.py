import numpy as np
import pytest

from gpcore.engine.streams import new_stream
from gpcore.search.sums.sketch import draw, evaluate, new_sketch

RANDOM = np.random.default_rng(0)
SOURCE = RANDOM.normal(size=(2, 2048))
CURVATURE = RANDOM.random(2048) ** 8 * (SOURCE[0] > -1)
RESIDUAL = RANDOM.normal(size=2048) * np.sqrt(CURVATURE) + CURVATURE * SOURCE[1]


def sketched(sketch, stream, residual=RESIDUAL, curvature=CURVATURE):
    """The second feature, the residual and the curvature, on newly drawn rows."""
    draw(sketch, stream, residual, curvature, 200)
    values = np.empty(sketch.size[0])
    evaluate(sketch, np.array([1], np.int32), np.zeros(1), values)
    return values, sketch.residual[: len(values)].copy(), sketch.curvature[: len(values)].copy()


def test_sums_over_a_sketch_are_unbiased():
    sketch, stream = new_sketch(SOURCE, 200, 1), new_stream(0)
    draws = [sketched(sketch, stream) for _ in range(500)]
    assert max(len(values) for values, _, _ in draws) <= 224
    pulls, variances = np.transpose([(x @ r, (x * x) @ c) for x, r, c in draws])
    assert pulls.mean() == pytest.approx(SOURCE[1] @ RESIDUAL, rel=0.03)
    assert variances.mean() == pytest.approx(SOURCE[1] ** 2 @ CURVATURE, rel=0.03)


@pytest.mark.parametrize("count", [0, 5])
def test_a_few_rows_that_matter_are_taken_as_they_are(count):
    slopes = 1.0 * (np.arange(2048) < count)
    values, residual, _ = sketched(new_sketch(SOURCE, 200, 1), new_stream(0), slopes, slopes)
    assert values[:count].tolist() == SOURCE[1, :count].tolist()
    assert residual.tolist() == slopes[:32].tolist()
