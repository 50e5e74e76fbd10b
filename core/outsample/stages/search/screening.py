"""Where there is time for few fits on every row, small samples first choose which those will be."""

from collections.abc import Mapping

from outsample.stages.search.costs import SMALLEST_SAMPLE, CostModel, FitSize
from outsample.stages.search.space import Candidate
from outsample.training.triples import Triple

# Chosen by hand, on the benchmark's tables. The shares are of the time that one fit is allowed.
FEW_FITS = 2.0  # in that time; with more, the starts simply run on every row
LEAST_GROWTH = 4  # times the sample, that the table must be
FEWEST_SECONDS = 2.5  # with fewer, the first fit needs them all
TRIAL_SHARE, WHOLE_SHARE = 0.12, 0.2
LEAST_WEIGHT = 0.1  # in the samples' ensemble, to be trained on more rows


class Screening:
    def __init__(self, costs: CostModel, first: Triple, allowance: float) -> None:
        """The `first` start stands for them all."""
        seconds = TRIAL_SHARE * allowance
        rows = SMALLEST_SAMPLE
        while (
            costs.seconds(first, 2 * rows) < seconds / 2 and LEAST_GROWTH * rows < costs.shape.rows
        ):
            rows *= 2
        self.size = FitSize(min(rows, costs.shape.rows // LEAST_GROWTH), 1, seconds)
        self.seconds = WHOLE_SHARE * allowance * costs.cores
        """For all its trials together."""
        self.running = (
            costs.shape.rows >= LEAST_GROWTH * SMALLEST_SAMPLE
            and allowance >= FEWEST_SECONDS
            and FEW_FITS * costs.seconds(first) > allowance
            and costs.affordable(first, seconds, self.size)
        )
        self.has_one_that_grows = False
        self.chosen: list[Candidate] = []
        """Those that are still to be trained on more rows, best first."""

    def end(self, shares: Mapping[int, float], booked: Mapping[int, Candidate]) -> None:
        heaviest = sorted(shares, key=lambda number: -shares[number])
        self.chosen = [booked[number] for number in heaviest if shares[number] >= LEAST_WEIGHT]
        self.running = False
