"""What a search tells those who follow it, such as a journal or a progress bar."""

from outsample.training.trials import TrialRecord


class Listener:
    """Its methods are called in the search's own thread, and must return quickly."""

    def trial_ended(self, trial: TrialRecord) -> None: ...

    def trial_released(self, number: int) -> None:
        """The trial can no longer be in the model, so its fold models may go."""

    def search_ended(self) -> None: ...
