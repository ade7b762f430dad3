from hypothesis import given, settings
from hypothesis import strategies as st

from gpcore.study.packing import Work, pack, total_seconds


def works_of(shapes):
    return [Work(object(), [(0, run) for run in range(runs)], seconds) for runs, seconds in shapes]


def cells(works):
    return [(work.series, cell) for work in works for cell in work.cells]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.lists(st.tuples(st.integers(1, 200), st.floats(0.01, 500)), max_size=6),
    st.sampled_from([1, 2, 32, None]),
)
def test_every_cell_is_in_exactly_one_batch(shapes, cores):
    works = works_of(shapes)
    assert [cell for batch in pack(works, cores) for cell in cells(batch)] == cells(works)


def test_a_large_study_gets_jobs_of_minutes_and_a_small_one_still_fills_the_cores():
    large = works_of([(450, 0.15)] * 55)
    assert all(60 < total_seconds(batch) <= 151 for batch in pack(large, 2))
    assert all(240 < total_seconds(batch) < 360 for batch in pack(large, None))
    assert len(pack(works_of([(12, 0.15)] * 40), 8)) == 8
    assert len(pack(works_of([(12, 0.15)]), 8)) == 1
