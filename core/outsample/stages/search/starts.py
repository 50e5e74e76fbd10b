"""The starting points of a search, cheapest useful first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from outsample.api import Offer, Shape, Start
from outsample.registry import parse_part
from outsample.spec import Spec
from outsample.stages.search.space import Candidate
from outsample.training.triples import Triple

OVERHEAD = 0.05  # seconds that any fit costs, so that worth still counts on tiny tables


@dataclass(frozen=True)
class StartingPoint(Candidate):
    price: float = 0.0
    """Its guessed seconds for each unit of worth."""
    grows: bool = False


def starting_points(triples: Sequence[Triple], shape: Shape, spec: Spec) -> list[StartingPoint]:
    """Each class's own starts, and a plain one for each part that the user named."""
    ranked: list[StartingPoint] = []
    rows = min(shape.rows, 25_000)  # as many as a start's worth was measured on

    def add(start: Start, options: Sequence[Triple]) -> None:
        if candidate := realised(start, options):
            hypothesis, sampled = candidate.triple.hypothesis, candidate.triple.shape(shape, rows)
            seconds = OVERHEAD + hypothesis.seconds(sampled) + hypothesis.seconds_to_import / 2
            ranked.append(replace(candidate, price=seconds / start.worth, grows=start.grows))

    for name, hypothesis in {str(t.hypothesis): t.hypothesis for t in triples}.items():
        options = [triple for triple in triples if str(triple.hypothesis) == name]
        before = len(ranked)
        for start in shape.starts.get(hypothesis.name) or hypothesis.starts(shape):
            add(start, options)
        if len(ranked) == before:
            add(Start(), options)
        covered = [candidate.origin for candidate in ranked[before:]]
        for role, named in (("optimizer", spec.optimizer), ("loss", spec.training_loss)):
            seen = {str(getattr(triple, role)) for triple in covered}
            for part in dict.fromkeys(str(getattr(t, role)) for t in options if named):
                if part not in seen:
                    add(Start(), [t for t in options if str(getattr(t, role)) == part])
    ranked.sort(key=lambda candidate: candidate.price)
    return list({repr(candidate.triple): candidate for candidate in ranked}.values())


def realised(start: Start, options: Sequence[Triple]) -> StartingPoint | None:
    """The first triple that suits the start; `options` has the likeliest losses first."""
    wanted = dict(parse_part(written) for written in start.optimizers)
    if wanted:
        options = [triple for triple in options if triple.optimizer.name in wanted]
    if start.loss:
        options = [triple for triple in options if triple.names[1] == start.loss]
    if not options:
        return None

    def preference(triple: Triple) -> tuple[bool, int, int]:
        needs = triple.optimizer.needs
        losses = [option.loss for option in options]
        within = list(wanted).index(triple.optimizer.name) if wanted else list(Offer).index(needs)
        return needs is Offer.VALUES, losses.index(triple.loss), within

    origin = min(options, key=preference)
    hypothesis, optimizer = origin.hypothesis, origin.optimizer
    triple = replace(
        origin,
        hypothesis=hypothesis.configured({**start.parameters, **hypothesis.settings}),
        optimizer=optimizer.configured({**wanted.get(optimizer.name, {}), **optimizer.settings}),
    )
    return StartingPoint(origin, triple)
