"""Finds the columns that look like an entity or a clock."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api import types

from outsample.api import Array, Evidence, draw
from outsample_plugins.checks import quick

ENTITY = re.compile(
    r"(^|_)(subject|subj|patient|participant|person|individual|user|customer|client|account|member"
    r"|household|family|device|machine|sensor|session|speaker|author|student|employee|player"
    r"|animal|entity)(_?(id|no|nr|num|number|code|name|key))?$"
)
IDENTIFIER = re.compile(r"(^|_)u?u?id$")
SORTING = re.compile(r"categor|type|class|kind|status|region|state|country|city|group|level")
CLOCK = re.compile(r"(^|_)(t|ts|time|timestamp|date|epoch|day|week|month|year|period|step)(_|$)")
NOT_NOW = re.compile(r"birth|born|dob|built|founded|release|expir")
FEWEST_ENTITIES = 10
LARGEST_SHARE = 0.2  # of the rows, in one value; counts and codes often have a usual one
SCREENED_ROWS = 10_000
SCREENED_COLUMNS = 60
MOST_ENTITIES, MOST_CLOCKS = 3, 2


@dataclass(frozen=True)
class Suspect:
    column: str
    values: Array
    """For each development row: an entity's code, or a clock's reading."""
    hidden: tuple[str, ...] = ()
    """Inputs that the comparison leaves out. An ordinary category helps only through its own
    column, while an entity can be told from the others."""
    named: bool = False


def entities(evidence: Evidence) -> list[Suspect]:
    """The likeliest first."""
    inputs, truth = evidence.development.inputs, evidence.development.truth
    names = [name for name, kind in evidence.kinds.items() if kind != "date"]
    rows = np.random.default_rng(0).permutation(draw(np.arange(len(truth)), SCREENED_ROWS))
    others = list(inputs)[:SCREENED_COLUMNS]
    screened = {name: inputs[name].iloc[rows] for name in others}
    table = [quick.numbers(values) for values in screened.values()]
    table.append(evidence.task.strata(truth.take(rows)))
    ranks = pd.DataFrame(np.column_stack(table)).rank(pct=True).fillna(0).to_numpy(np.float32)

    ranked = []
    for position, name in enumerate(dict.fromkeys([*evidence.dropped, *names])):
        words = _words(name)
        called = ENTITY.search(words) or (IDENTIFIER.search(words) and not SORTING.search(words))
        if position > SCREENED_COLUMNS and not called:
            continue
        if not _discrete(values := _column(name, evidence)):
            continue
        codes = pd.factorize(values if called else values.iloc[rows], sort=True)[0]
        levels, known = codes.max() + 1, np.sum(codes >= 0)
        if levels < FEWEST_ENTITIES or known < max(1.5 * levels, len(codes) / 2):
            continue
        if not called and np.bincount(codes[codes >= 0]).max() > LARGEST_SHARE * known:
            continue
        if called and (ENTITY.search(words) or levels >= 3 * FEWEST_ENTITIES):
            ranked.append((2.0, levels, Suspect(name, codes, named=True)))
            continue
        codes = codes[rows] if called else codes
        rest = [at for at, other in enumerate([*others, None]) if other != name]
        if types.is_numeric_dtype(values) and _follows(codes, ranks[:, rest]):
            continue
        if (likeness := _likeness(codes, ranks[:, rest])) > 0.5:
            twins = [other for other in others if _is_twin(screened[other], codes)]
            crowd = levels >= 100 and known < 30 * levels
            hidden = () if crowd else tuple({name, *twins})
            suspect = Suspect(name, pd.factorize(values)[0], hidden)
            ranked.append((round(likeness, 1), levels, suspect))
    ranked.sort(key=lambda entry: entry[:2], reverse=True)
    return [suspect for _, _, suspect in ranked[:MOST_ENTITIES]]


def clocks(evidence: Evidence) -> list[Suspect]:
    """Dates, and numbers that are named for time and rise down the file."""
    ranked = []
    timely = [n for n, kind in evidence.kinds.items() if kind == "date" or CLOCK.search(_words(n))]
    for name in dict.fromkeys([*evidence.dropped, *timely]):
        values = _column(name, evidence)
        dated = values.dtype.kind == "M"
        counted = types.is_numeric_dtype(values) and CLOCK.search(_words(name))
        if not (dated or counted) or NOT_NOW.search(_words(name)) or values.isna().any():
            continue
        readings = quick.numbers(values)
        steps = np.diff(readings)
        in_order = np.mean(steps >= 0)
        if (dated or in_order > 0.9) and len(np.unique(readings[: SCREENED_ROWS * 100])) >= 10:
            ranked.append((dated + in_order, Suspect(name, readings)))
    ranked.sort(key=lambda entry: entry[0], reverse=True)
    return [suspect for _, suspect in ranked[:MOST_CLOCKS]]


def _column(name: str, evidence: Evidence) -> pd.Series:
    return evidence.development.inputs[name] if name in evidence.kinds else evidence.dropped[name]


def _words(name: str) -> str:
    """
    >>> _words("PatientID"), _words("Visit date")
    ('patient_id', 'visit_date')
    """
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name).lower().strip("_")


def _discrete(values: pd.Series) -> bool:
    return values.dtype.kind != "f" or bool((values.iloc[:500].dropna() % 1 == 0).all())


def _follows(codes: Array, ranks: Array) -> bool:
    """Whether another column rises or falls with these numbers, as it would with a measurement."""
    ours, theirs = pd.Series(codes).rank().to_numpy() - len(codes) / 2, ranks - ranks.mean(axis=0)
    sizes = np.linalg.norm(ours) * np.linalg.norm(theirs, axis=0)
    return bool(np.any(np.abs(ours @ theirs) > 0.7 * sizes))


def _likeness(codes: Array, ranks: Array) -> float:
    """How much more alike rows with one code are than rows with neighbouring codes, at most.

    Near 0 for a measurement, along which the other columns change smoothly.
    """
    order = np.argsort(codes, kind="stable")
    jumps, same = np.diff(ranks[order], axis=0) ** 2, np.diff(codes[order]) == 0
    within, between = jumps[same].mean(axis=0), jumps[~same].mean(axis=0)
    # The margin keeps a few lucky boundaries, or a column that hardly varies, from counting.
    return float(np.max(1 - (within + 0.005) / (between + 0.005)) - np.sum(~same) ** -0.5 / 2)


def _is_twin(values: pd.Series, codes: Array) -> bool:
    """Whether a column is the same category under other names."""
    theirs, levels = pd.factorize(values)
    if abs(len(levels) - len(pd.unique(codes))) > 1 or not _discrete(values):
        return False
    pairs = theirs.astype(np.int64) * (codes.max() + 2) + codes
    return len(pd.unique(pairs)) == len(pd.unique(theirs)) == len(pd.unique(codes))
