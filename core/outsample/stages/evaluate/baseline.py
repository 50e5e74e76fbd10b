"""What a model has to beat: the best constant, or the best naive forecast."""

from dataclasses import replace

from outsample.api import Array, Loss, Task, Truth
from outsample.data.dataset import ProblemSpec, Rows
from outsample.errors import figure

ROWS_TO_CHOOSE = 50_000


class Baseline:
    """The task's trivial predictions, with a decision rule of their own and not the model's."""

    def __init__(self, problem: ProblemSpec, known: Rows, judged: Rows) -> None:
        """It learns from the `known` rows. Of naive forecasts, the best for `judged` counts."""
        self._problem, self._known = problem, replace(known, truth=unruled(known.truth))
        judged = replace(judged, truth=unruled(judged.truth))
        self._naive: str | None = None
        self.loss = self._problem.loss
        if self._known.naive is not None and self._problem.task.overrides(Task, "naive"):
            self._known = self._known.sample(ROWS_TO_CHOOSE)
            self._naive = min(
                [None, *self._known.naive],
                key=lambda naive: float(self.loss.risk(self._guesses(naive, judged), judged.truth)),
            )
        if self.loss.overrides(Loss, "tuned"):
            self.loss = self.loss.tuned(self.guesses(self._known), self._known.truth)

    def guesses(self, rows: Rows) -> Array:
        return self._guesses(self._naive, rows)

    def _guesses(self, naive: str | None, rows: Rows) -> Array:
        task, loss, known = self._problem.task, self._problem.loss, self._known
        if naive is None:
            return task.guesses(known.truth, rows.truth, loss)
        past, now = (each.naive[naive].to_numpy() for each in (known, rows))
        return task.naive(known.truth, past, now, loss)

    @property
    def name(self) -> str:
        """What it does, to complete a sentence."""
        task, some = self._problem.task, self._known.sample(1000)
        if self._naive or task.outcome not in ("class", "number"):
            return self._naive or task.trivial
        answers = task.answers(self.guesses(some), self.loss, some.truth)["prediction"]
        if (answers != answers[0]).any():  # as under costs that differ by row
            return "deciding without the inputs"
        said = f'"{answers[0]}"' if task.cases.labels else figure(float(answers[0]))
        return f"always answering {said}"


def unruled(truth: Truth) -> Truth:
    """Without the user's threshold, which would keep a baseline from its best decision."""
    return replace(truth, threshold=None)
