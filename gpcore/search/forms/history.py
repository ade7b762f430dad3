"""A search's count of its work and, on request, the formula that it would return at each step."""

from collections.abc import Callable

from gpcore.search.forms.candidates import Candidate, Work
from gpcore.search.history import Recorder, Step

Pending = Callable[[], Candidate]  # worked out only if the history is read
Watch = Callable[[Work, Pending], None]  # told of a stage's work so far, after each of its steps

UNKNOWN_STEPS = 10**9


class Log:
    """A step is a generation of laws or a penalty of the sums. The teacher counts as one."""

    def __init__(self, record: bool) -> None:
        self.work = Work()  # of the stages that have ended
        self._recorder: Recorder[Pending] | None = Recorder(UNKNOWN_STEPS) if record else None
        self._count = 0

    def watch(self, stage_work: Work, formula: Pending) -> None:
        if self._recorder:
            self._count += 1
            self._recorder.record(formula, self._count, (self.work + stage_work).evaluations)

    def steps(self) -> list[Step]:
        kept = self._recorder.kept() if self._recorder else []
        return [Step(columns, formula().scorers) for formula, columns in kept]
