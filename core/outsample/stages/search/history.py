"""What lets a search be stopped, and taken up again by another process."""

from collections.abc import Sequence

from outsample.training.trials import TrialRecord


class History:
    """A search with no past, of which nothing is kept. A journal overrides it."""

    past: Sequence[TrialRecord] = ()
    """Trials that need not run again, in the order in which they ended."""
    stopped = False
    """Set it, from any thread or a signal handler, to end the search with what it has."""

    def released(self, number: int) -> None:
        """The trial can no longer be in the model, so its fold models may go."""
