"""Chooses what to try next: the starting points, then whatever has earned more time."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from outsample.api import Offer, Shape
from outsample.execution import JobError
from outsample.spec import Spec
from outsample.stages.search.starts import Candidate, starting_points
from outsample.stages.search.study import Study
from outsample.training.trials import TrialConfig, TrialRecord
from outsample.training.triples import Triple

EXPLORATION = 0.12  # the share of tuned trials that change the training loss or the optimizer
IDLE_SHARE = 0.02  # what a class outside the blend still counts for
MISSES_TO_HALVE = 4  # trials in a row that do not help, by which a class's claim to time halves
LEAD = 1e-3  # the share of the loss by which a trial must beat its class to count as useful
FAILURES_TO_DROP = 3
SMALLEST_SAMPLE = 10_000
WIDE = 1000  # features, beyond which solving equations would outlast any deadline
FEW_ROWS = 10_000  # with more, a fold is hardly flattered by stopping at its own best step
MANY_ROWS = 80_000
SAMPLED_STARTS = 16  # among so many rows, about this many starts share one trial's time
MISS = 1.6  # how much later a class's other starts come, for each in a row that did not help


class Proposer:
    """Untimed, it prices trials by their classes' guesses, so that it never reads the clock."""

    def __init__(
        self, triples: Sequence[Triple], shape: Shape, spec: Spec, timed: bool, cores: int
    ) -> None:
        self._triples, self._shape, self._timed, self._seed = list(triples), shape, timed, spec.seed
        self._triples_at_first = tuple(triples)
        self._starts = starting_points(triples, shape, spec)
        self._study = Study(triples, spec.seed, at_random=spec.tuning == "random")
        self._tunes, self._named = spec.tuning != "none", bool(spec.hypothesis)
        self._cores = cores if timed else 1  # sums depend on how many threads share them
        self._random = np.random.default_rng(spec.seed)
        self._proposed: dict[int, Candidate] = {}
        self._leaders: dict[str, tuple[float, Candidate]] = {}
        self._rows_tried: dict[str, int] = {}
        self._pace: dict[str, float] = {}
        self._spent: defaultdict[str, float] = defaultdict(float)
        self._failures: Counter[str] = Counter()
        self._setbacks: Counter[str] = Counter()
        self._misses: Counter[str] = Counter()
        self.refused: dict[int, str] = {}
        """Trials whose search space raised, with the reason."""

    def seconds(self, triple: Triple, rows: int | None = None) -> float:
        """The expected time of one fold."""
        shape = replace(self._shape, rows=rows or self._shape.rows)
        return triple.hypothesis.seconds(shape) * self._pace.get(triple.hypothesis.name, 1.0)

    def propose(
        self, number: int, allowance: float, shares: Mapping[int, float]
    ) -> TrialConfig | None:
        """A config whose folds take about `allowance` seconds at most, or None if there is none.

        `shares` is each finished trial's weight in the blend so far.
        """
        # On a large table, the starts run on samples, and only what they earn runs on more.
        large = self._shape.rows > MANY_ROWS
        seconds, starts = allowance / SAMPLED_STARTS if large else allowance, self._starts
        if large and shares and self._tunes and sum(self._spent.values()) > allowance:
            untried = [start for start in starts if _family(start) not in self._spent]
            starts = [start for start in untried if self._named or start.triple.hypothesis.costly]
        if start := self._next_start(starts, seconds, allowance if number else math.inf):
            return self._plan(number, start, seconds, tune=False)
        members = [self._proposed[n] for n in sorted(shares, key=lambda n: -shares[n])]
        blended = set(map(_family, members))
        earned = [start for start in self._starts if _family(start) in blended]
        grown = next((member for member in members if self._can_grow(member, allowance)), None)
        if known := grown or self._next_start(earned, allowance, allowance):
            return self._plan(number, known, allowance, tune=False)
        if not self._tunes or (base := self._next_to_tune(allowance, shares)) is None:
            return None
        explored = self._explore(base) if self._random.random() < EXPLORATION else base
        return self._plan(number, explored, allowance, tune=True)

    def adopt(self, config: TrialConfig) -> None:
        """Count a config from before an interruption as proposed."""
        origin = next(triple for triple in self._triples_at_first if triple.allows(config.triple))
        self._starts = [start for start in self._starts if start.triple != config.triple]
        candidate = self._ask(config.number, Candidate(origin, config.triple), tune=False)
        self._book(config.number, candidate, config.rows)

    def _ask(self, number: int, candidate: Candidate, tune: bool) -> Candidate:
        try:
            candidate = replace(candidate, triple=self._study.ask(number, candidate, tune))
        except Exception as error:
            self.refused[number] = f"its search space raised {JobError.of(error)}"
        return candidate

    def _plan(self, number: int, candidate: Candidate, allowance: float, tune: bool) -> TrialConfig:
        candidate = self._ask(number, candidate, tune)
        return self._book(number, candidate, self._rows(candidate.triple, allowance))

    def _book(self, number: int, candidate: Candidate, rows: int | None) -> TrialConfig:
        self._proposed[number] = candidate
        self._rows_tried[repr(candidate.triple)] = rows or self._shape.rows
        self._spent[_family(candidate)] += self.seconds(candidate.triple, rows)
        seed = int(np.random.default_rng([self._seed, number]).integers(2**30))
        threads = self._cores if candidate.triple.hypothesis.costly else 1
        few = self._shape.rows * math.sqrt(self._shape.outputs) <= FEW_ROWS
        return TrialConfig(number, candidate.triple, seed, rows, threads, one_step=few)

    def _rows(self, triple: Triple, allowance: float) -> int | None:
        """The largest sample of a large table that fits in the time; None for every row."""
        if triple.hypothesis.costly:
            return None
        rows = int(min(self._shape.rows, triple.hypothesis.most_rows(self._shape)))
        while rows > 2 * SMALLEST_SAMPLE and self.seconds(triple, rows) > allowance:
            rows = int(rows / 1.3)
        return rows if rows < self._shape.rows else None

    def _next_start(
        self, among: Sequence[Candidate], seconds: float, allowance: float
    ) -> Candidate | None:
        """The best bargain that fits the `allowance`, on a sample sized for `seconds`."""
        for start in sorted(among, key=lambda c: c.price * MISS ** self._misses[_family(c)]):
            self._starts = [other for other in self._starts if other is not start]
            affordable = self._affordable(start.triple, seconds, allowance)
            if affordable and start.origin in self._triples:
                return start
        return None

    def _affordable(self, triple: Triple, seconds: float, allowance: float) -> bool:
        return self.seconds(triple, self._rows(triple, seconds)) < 1.5 * allowance

    def _can_grow(self, candidate: Candidate, allowance: float) -> bool:
        """Whether there is now time for many more rows than it has had."""
        rows = self._rows(candidate.triple, allowance) or self._shape.rows
        tried = self._rows_tried[repr(candidate.triple)]
        return rows > 1.4 * tried and candidate.origin in self._triples

    def _next_to_tune(self, allowance: float, shares: Mapping[int, float]) -> Candidate | None:
        """Time goes to each class in proportion to its share of the blend, while it helps."""
        earned: defaultdict[str, float] = defaultdict(lambda: IDLE_SHARE)
        for number, share in shares.items():
            earned[_family(self._proposed[number])] += share
        bases = {_family(c): c for c in self._proposed.values() if c.origin in self._triples}
        bases |= {k: c for k, (_, c) in self._leaders.items() if c.origin in self._triples}
        claims = {
            family: earned[family] / (MISSES_TO_HALVE + self._misses[family]) / self._spent[family]
            for family, base in bases.items()
            if self._affordable(base.triple, allowance, allowance)
        }
        return bases[max(claims, key=claims.__getitem__)] if claims else None

    def _explore(self, base: Candidate) -> Candidate:
        """Change the loss or the optimizer, favouring those with the fewest setbacks."""
        origin = base.origin
        options = [
            triple
            for triple in self._triples
            if triple.hypothesis is origin.hypothesis
            and (triple.loss is origin.loss) != (triple.optimizer is origin.optimizer)
            # Some optimizers hold a network's signals for every row at once.
            and (triple.optimizer is origin.optimizer or self._shape.rows <= MANY_ROWS)
            and (triple.optimizer.needs is not Offer.NORMAL_EQUATIONS or self._shape.width <= WIDE)
        ]
        odds = [
            (0.1 if triple.optimizer.needs is Offer.VALUES else 1.0)
            * 0.3 ** sum(self._setbacks[name] for name in triple.names[1:])
            for triple in options
        ]
        # The last choice is to stay, which wins once every change has had its setbacks.
        chosen = self._random.choice(len(odds) + 1, p=np.array([*odds, 0.1]) / (sum(odds) + 0.1))
        if chosen == len(options):
            return base
        other = options[chosen]
        same = other.optimizer is origin.optimizer
        optimizer = base.triple.optimizer if same else other.optimizer
        return Candidate(other, Triple(base.triple.hypothesis, other.loss, optimizer))

    def tell(self, record: TrialRecord, folds: int, helped: bool) -> None:
        """Learn from a trial that ran `folds` folds, and `helped` the blend or did not."""
        candidate, config = self._proposed[record.number], record.config
        family, expected = _family(candidate), self.seconds(config.triple, config.rows)
        cost = record.seconds if self._timed else expected * folds
        self._spent[family] = max(self._spent[family], self._spent[family] + cost - expected)
        if self._timed and folds and cost:
            name = config.triple.hypothesis.name
            error = cost / folds / expected
            self._pace[name] = self._pace[name] * math.sqrt(error) if name in self._pace else error
        best, leader = self._leaders.get(family, (math.inf, candidate))
        loss = record.validation_loss if record.state == "complete" else None
        self._study.tell(record, helped or (loss is not None and loss + LEAD * abs(loss) < best))
        self._misses[family] = 0 if helped else self._misses[family] + 1
        if not helped:
            self._setbacks.update(set(config.triple.names) - set(leader.triple.names))
        if record.state == "failed":
            self._count_failure(candidate, record.reason, led=family in self._leaders)
        elif record.validation_loss is not None:
            del self._failures[family], self._failures[str(candidate.origin)]
            if loss is not None and loss < best:
                self._leaders[family] = loss, candidate

    def _count_failure(self, candidate: Candidate, reason: str, led: bool) -> None:
        """Drop a triple that keeps failing; and its class too, if that has never worked."""
        family, origin = _family(candidate), candidate.origin
        strikes = FAILURES_TO_DROP if reason.startswith("timed out") else 1  # too dear to repeat
        self._failures.update({family: 1, str(origin): strikes})
        if self._failures[family] >= FAILURES_TO_DROP and not led:
            self._triples = [t for t in self._triples if str(t.hypothesis) != family]
        elif self._failures[str(origin)] >= FAILURES_TO_DROP:
            self._triples = [t for t in self._triples if t is not origin]


def _family(candidate: Candidate) -> str:
    return str(candidate.origin.hypothesis)
