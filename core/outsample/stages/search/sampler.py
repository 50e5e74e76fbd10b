"""Our Optuna sampler: the starting points first, then whatever has earned more time."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from outsample.api import Offer, Part
from outsample.spec import Spec
from outsample.stages.search.costs import CostModel, FitSize
from outsample.stages.search.screening import Screening
from outsample.stages.search.space import Candidate, SearchSpace
from outsample.stages.search.starts import StartingPoint, starting_points
from outsample.stages.search.tpe import TPEByClass
from outsample.training.triples import Triple
from outsample.training.validation import FitLimits

# Chosen by hand, on the benchmark's tables.
MISS = 1.6  # how much later a class's other starts come, for each in a row that did not help
MANY_ROWS = 80_000
GROWTH = 1.4  # times the rows that a member has had, for which it is worth running again
IDLE_SHARE = 0.02  # what a class outside the ensemble still counts for
MISSES_TO_HALVE = 4  # trials in a row that do not help, by which a class's claim to time halves
EXPLORATION = 0.12  # the share of tuned trials that change the training loss or the optimizer
BLIND_ODDS, STAYING_ODDS = 0.1, 0.1  # of an optimizer with no gradient, and of no change at all
SETBACK = 0.3  # by which a part's odds fall, each time that changing to it gained nothing
WIDE = 1000  # features, beyond which solving equations would outlast any deadline
LEAD = 1e-3  # the share of the loss by which a trial must beat its class to count as useful
TPE_CANDIDATES = 4  # with more, and so few trials, TPE picks the corner farthest from all others
TPE_TRIALS = 60  # of a class, the latest, that are modelled; it bounds the time of a proposal


@dataclass(frozen=True)
class Proposal:
    candidate: Candidate
    tuned: bool
    """Whether its searched parameters are drawn afresh."""
    size: FitSize | None = None
    """By default, as large as the time allows."""


class PortfolioSampler(optuna.samplers.RandomSampler):
    """It knows the classes' starting points, what trials cost, and which help the ensemble.

    Optuna gives a sampler no way to say that nothing is left to try, nor to set a parameter that is
    not searched. So `propose` comes before each `Study.ask`, and `book` after the suggestions.
    """

    def __init__(self, space: SearchSpace, costs: CostModel, spec: Spec) -> None:
        super().__init__(spec.seed)
        self._space, self._costs, self._shape = space, costs, costs.shape
        self._starts = starting_points(space.allowed, costs.shape, spec)
        self._tuning, self._named = spec.tuning, bool(spec.hypothesis)
        self._counted = spec.trials is not None
        self._tpe = TPEByClass(spec.seed, TPE_CANDIDATES, TPE_TRIALS)
        self._random = np.random.default_rng(spec.seed)
        self._chosen: dict[str, Any] = {}
        self._booked: dict[int, Candidate] = {}
        self._leaders: dict[str, tuple[float, Candidate]] = {}
        self._rows_tried: dict[str, int] = {}
        self._spent: defaultdict[str, float] = defaultdict(float)
        self._setbacks: Counter[str] = Counter()
        self._misses: Counter[str] = Counter()
        self._running: set[int] = set()
        self._screening: Screening | None = None

    def propose(self, allowance: float, shares: Mapping[int, float]) -> Proposal | None:
        """Choose the next trial, whose folds may each take about `allowance` seconds.

        `shares` is each finished trial's weight in the ensemble so far. None means that there is
        nothing to try, until a running trial has ended.
        """
        if proposal := self._choose(allowance, shares):
            self._chosen = proposal.candidate.params(proposal.tuned)
        return proposal

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        if param_name in self._chosen:
            return self._chosen[param_name]
        if self._tuning == "random":
            return super().sample_independent(study, trial, param_name, param_distribution)
        return self._tpe.sample(trial, param_name, param_distribution)

    def book(self, number: int, candidate: Candidate, rows: int | None) -> None:
        """Count a trial as begun."""
        self._starts = [start for start in self._starts if start.triple != candidate.triple]
        self._booked[number] = candidate
        self._running.add(number)
        self._rows_tried[repr(candidate.triple)] = rows or self._shape.rows
        self._spent[candidate.class_name] += self._costs.seconds(candidate.triple, rows)

    def after_trial(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        state: TrialState,
        values: Sequence[float] | None,
    ) -> None:
        told = trial.user_attrs
        candidate, helped = self._booked[told["trial"]], told["helped_ensemble"]
        class_name, triple = candidate.class_name, candidate.triple
        self._running.discard(told["trial"])
        cost = self._costs.spent(triple, told["rows"], told["seconds"], told["folds"])
        self._spent[class_name] += max(0.0, cost - self._costs.seconds(triple, told["rows"]))
        best, leader = self._leaders.get(class_name, (math.inf, candidate))
        loss = values[0] if values and state is TrialState.COMPLETE else math.inf
        if values:
            # The latest useful trials rank first: ranked by loss, TPE would copy one that we have.
            useful = helped or loss + LEAD * abs(loss) < best
            self._tpe.observe(trial, -told["trial"] if useful else 1)
        self._misses[class_name] = 0 if helped else self._misses[class_name] + 1
        if not helped:
            self._setbacks.update(set(triple.names) - set(leader.triple.names))
        if loss < best:
            self._leaders[class_name] = loss, candidate

    def _choose(self, allowance: float, shares: Mapping[int, float]) -> Proposal | None:
        if self._screening is None and self._starts and self._may_sample():
            self._screening = Screening(self._costs, self._starts[0].triple, allowance)
        if (screening := self._screening) and screening.running:
            due = sum(self._spent.values()) < screening.seconds
            among = [start for start in self._starts if due or self._owed(start, screening)]
            if start := self._next_start(among, screening.size.seconds, screening.size):
                screening.has_one_that_grows |= start.grows
                return Proposal(start, False, screening.size)
            if self._running:
                return None
            screening.end(shares, self._booked)
        earned = screening.chosen if screening else []
        members = [self._booked[n] for n in sorted(shares, key=lambda n: -shares[n])]
        known = next((each for each in earned + members if self._can_grow(each, allowance)), None)
        known = known or self._next_start(self._starts, allowance)
        if known:
            return Proposal(known, False)
        if self._tuning == "none" or (base := self._next_to_tune(allowance, shares)) is None:
            return None
        explored = self._explore(base) if self._random.random() < EXPLORATION else base
        return Proposal(explored, True)

    def _may_sample(self) -> bool:
        return all(FitLimits.of(start.triple.hypothesis).subsamples for start in self._starts)

    def _owed(self, start: StartingPoint, screening: Screening) -> bool:
        """Each named class is screened however late it is, as is one start that gains by rows."""
        named = self._named and self._untried(start)
        return named or (start.grows and not screening.has_one_that_grows)

    def _untried(self, start: StartingPoint) -> bool:
        return start.class_name not in self._spent

    def _next_start(
        self, among: Sequence[StartingPoint], allowance: float, size: FitSize | None = None
    ) -> StartingPoint | None:
        """The best bargain that fits the `allowance`. The very first need not fit."""

        def rank(start: StartingPoint) -> tuple[bool, float]:
            # Each class that the user named has a trial before any has a second.
            tried = self._named and not self._untried(start)
            return tried, start.price * MISS ** self._misses[start.class_name]

        for start in sorted(among, key=rank):
            affordable = not self._booked or self._costs.affordable(start.triple, allowance, size)
            if affordable and start.origin in self._space.usable:
                return start
        return None

    def _can_grow(self, candidate: Candidate, allowance: float) -> bool:
        """Whether there is now time for many more rows than it has had."""
        rows = self._costs.size(candidate.triple, allowance).rows or self._shape.rows
        tried = self._rows_tried[repr(candidate.triple)]
        return rows > GROWTH * tried and candidate.origin in self._space.usable

    def _next_to_tune(self, allowance: float, shares: Mapping[int, float]) -> Candidate | None:
        """Time goes to each class in proportion to its share of the ensemble, while it helps."""
        earned: defaultdict[str, float] = defaultdict(lambda: IDLE_SHARE)
        for number, share in shares.items():
            earned[self._booked[number].class_name] += share
        known = [*self._booked.values(), *(leader for _, leader in self._leaders.values())]
        bases = {each.class_name: each for each in known if each.origin in self._space.usable}
        claims = {
            class_name: earned[class_name]
            / (MISSES_TO_HALVE + self._misses[class_name])
            / self._spent[class_name]
            for class_name, base in bases.items()
            if self._costs.affordable(base.triple, allowance)
        }
        varying = {
            class_name: claim
            for class_name, claim in claims.items()
            if self._varies(bases[class_name])
        }
        claims = claims if self._counted and not varying else varying
        return bases[max(claims, key=claims.__getitem__)] if claims else None

    def _varies(self, candidate: Candidate) -> bool:
        """Whether another trial of its class could be anything but the same one again."""
        hypothesis, usable = candidate.origin.hypothesis, self._space.usable
        if hypothesis.varies or any(
            part.overrides(Part, "suggest") for *_, part in candidate.scopes()
        ):
            return True
        return sum(triple.hypothesis is hypothesis for triple in usable) > 1

    def _explore(self, base: Candidate) -> Candidate:
        """Change the loss or the optimizer, favouring those with the fewest setbacks."""
        origin = base.origin
        options = [
            triple
            for triple in self._space.usable
            if triple.hypothesis is origin.hypothesis
            and (triple.loss is origin.loss) != (triple.optimizer is origin.optimizer)
            # Some optimizers hold a network's signals for every row at once.
            and (triple.optimizer is origin.optimizer or self._shape.rows <= MANY_ROWS)
            and (triple.optimizer.needs is not Offer.NORMAL_EQUATIONS or self._shape.width <= WIDE)
        ]
        odds = [
            (BLIND_ODDS if triple.optimizer.needs is Offer.VALUES else 1.0)
            * SETBACK ** sum(self._setbacks[name] for name in triple.names[1:])
            for triple in options
        ]
        # The last choice is to stay, which wins once every change has had its setbacks.
        chances = np.array([*odds, STAYING_ODDS]) / (sum(odds) + STAYING_ODDS)
        chosen = self._random.choice(len(chances), p=chances)
        if chosen == len(options):
            return base
        other = options[chosen]
        same = other.optimizer is origin.optimizer
        optimizer = base.triple.optimizer if same else other.optimizer
        return Candidate(other, Triple(base.triple.hypothesis, other.loss, optimizer))
