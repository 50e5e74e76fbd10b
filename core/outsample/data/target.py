"""Reads the target: its missing values, and whether it holds labels or numbers."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from outsample.api import Array
from outsample.api.tables.dtypes import typed
from outsample.data.parsing import units
from outsample.data.parsing.cells import (
    CellError,
    as_text,
    is_text,
    matches,
    numbered,
    raw_bytes,
    sample,
    wrong_cell,
)
from outsample.data.parsing.clocks import CLOCK
from outsample.data.parsing.column import Column
from outsample.data.parsing.inference import Reader
from outsample.data.parsing.mixed import are_few
from outsample.data.parsing.names import names_a_code
from outsample.data.parsing.numbers import read_numbers
from outsample.data.parsing.sentinels import find_sentinels, numbers_among
from outsample.data.parsing.truths import truth_levels, truth_of
from outsample.data.parsing.words import case_matters, key, levels_of, recoded, tidied
from outsample.data.totals import total_rows
from outsample.errors import figure

MOST_LABELS = 1000  # different numbers that could still be labels


@dataclass(frozen=True)
class Target:
    values: pd.Series
    labels: pd.Series | None = None
    """For numbers that were stored as text: that text, by which a class is to be called."""
    unit: str = ""
    """What to call the unit of such numbers, if they had one."""


def read_target(
    values: pd.Series, reader: Reader, outcome: str | None, saved: bool, real: Collection[str] = ()
) -> Target:
    """`outcome` is that of the task that the user named. `saved` data comes from a source.

    Labels that a program passed in memory are never taken for numbers or for missing values.
    Nor are the `real` numbers suspected of being codes for those.
    """
    target = _target(values, reader, outcome, saved)
    if outcome == "number" and not saved and not reader.spec.keep_rows:
        target = replace(target, values=_without_totals(target.values, reader))
    if outcome != "class" and target.values.dtype.kind in "fiu" and not reader.as_of:
        _refuse_sentinel(target.values, (*reader.spec.not_missing, *real))
    return target


def _without_totals(values: pd.Series, reader: Reader) -> pd.Series:
    """A file has lost such rows already. A table in memory keeps its length."""
    name = str(values.name)
    table = pd.concat(
        [reader.frame.drop(columns=name, errors="ignore"), values.rename(name)], axis=1
    )
    if not len(rows := total_rows(table, name)):
        return values
    reader.notes.append(f"Took no target from {numbered(rows)}, where the table holds totals.")
    return values.mask(np.isin(np.arange(len(values)), rows))


def _refuse_sentinel(values: pd.Series, real: Collection[str]) -> None:
    numbers = values.to_numpy(np.float64, na_value=np.nan)
    if found := find_sentinels(numbers, real):
        rows = np.isin(numbers, found.values)
        raise CellError(
            f'The target "{values.name}" is {found.named} in {rows.sum():,} rows, from',
            int(rows.argmax()),
            f"on, while its usual values lie between {figure(found.low)} and {figure(found.high)}. "
            f"Give {found.flags('--missing')} if it means no value, or "
            f"{found.flags('--not-missing')} if it is real.",
        )


def _target(values: pd.Series, reader: Reader, outcome: str | None, saved: bool) -> Target:
    name, values = str(values.name), typed(values).rename(values.name)
    reader.beside.append(values)
    if values.dtype == object:
        nested = values.map(pd.api.types.is_list_like).to_numpy(bool)
        raise wrong_cell(name, "one label or number in a row", values, nested)
    if (
        values.dtype.kind == "f"
        and (infinite := np.isinf(values.to_numpy(float, na_value=np.nan))).any()
    ):
        values = values.mask(infinite)
    if values.dtype.kind in "fiu" and (missing := reader.missing_numbers):
        return Target(values.mask(values.isin(numbers_among(missing))))
    if isinstance(values.dtype, pd.CategoricalDtype) and is_text(values.dtype.categories):
        if outcome != "number" and not reader.spec.numeric_target:
            return Target(_labels(name, values, reader, saved))
        values = values.astype("str")
    if not is_text(values):
        return Target(values)
    if outcome == "number" or reader.spec.numeric_target:
        column, numbers = reader.number(name, values)
        read = (
            Target(pd.Series(numbers, name=name))
            if outcome == "number"
            else _numbers(name, values, numbers, reader)
        )
        return replace(read, unit=_unit(column, values))
    try:
        found = reader.numbers_in(name, values) if saved else None
    except CellError:
        if outcome is None:
            raise
        found = None
    if found and not (found[0].unit and _are_named_sizes(values, found[1], found[0].unit)):
        return replace(_numbers(name, values, found[1], reader), unit=_unit(found[0], values))
    labels = _labels(name, values, reader, saved)
    if reader.separator and labels.dtype.categories.tolist() == ["False", "True"]:
        labels = labels.cat.rename_categories([False, True])
    return Target(labels)


def _unit(column: Column, values: pd.Series) -> str:
    if column.unit:
        said = {"%": "fractions", "s": "seconds", "d": "days", "mo": "months"}
        return said.get(column.unit) or units.shown(column.unit)
    return "seconds" if matches(sample(as_text(values)), CLOCK).any() else ""


def _are_named_sizes(values: pd.Series, numbers: Array, unit: str) -> bool:
    """Whether they are a few labels in several units, such as "6 months" and "1 year"."""
    if not are_few(numbers):
        return False
    return read_numbers(as_text(values), ".").units not in ((), (unit,))


def _numbers(name: str, values: pd.Series, numbers: Array, reader: Reader) -> Target:
    series = pd.Series(numbers, name=name)
    if series.head(2 * MOST_LABELS).nunique() > MOST_LABELS:
        return Target(series)
    known = series.notna()
    digits = (((piece - ord("0")) < 10).all() for piece in raw_bytes(as_text(values)))
    if reader.separator and known.all() and numbers.max() < 2**53 and all(digits):
        return Target(series.astype("int64"))
    words, codes = levels_of(values if known.all() else values.where(known))
    if not any("." in word for word in words) and (np.abs(numbers[known]) < 2**53).all():
        whole = (numbers[known] == np.floor(numbers[known])).all()
        series = series.astype("int64" if known.all() else "Int64") if whole else series
    spelled, different = {tidied(word) for word in words}, series.dropna().unique().tolist()
    # In delimited text, 1 and 0.5 are numbers as much as they are anywhere.
    plain = reader.separator is not None and spelled == set(map(str, different))
    if plain or len(spelled) != len(different):
        return Target(series)
    return Target(series, pd.Series(recoded(words, codes, tidied), name=name))


def _labels(name: str, values: pd.Series, reader: Reader, saved: bool) -> pd.Series:
    """Each label in its commonest spelling."""
    words, codes = levels_of(values)
    missing = {"", *(marker.strip().lower() for marker in reader.spec.missing)}
    for position, word in enumerate(words):
        if saved and reader.may_be_missing(word) and word.strip().lower() not in missing:
            if not reader.among_numbers(word):
                word = word.strip()
                fix = (
                    f'Give --missing "{word}" to leave such rows out, or --not-missing "{word}" '
                    "if it is a class."
                )
                wanted = "labels that cannot be taken for a missing value"
                raise wrong_cell(name, wanted, values, codes == position, fix)
            missing.add(word.strip().lower())
        elif saved and word.strip() == "None" and word.strip() not in reader.spec.not_missing:
            missing |= {"none"} if reader.among_numbers(word) else set()
    folded = not names_a_code(name) and not case_matters(words)
    counts = np.bincount(codes.astype(np.intp) + 1, minlength=len(words) + 1)[1:].tolist()
    spelling: dict[str, str] = {}
    truths = saved and not reader.as_of and truth_levels({key(word, folded) for word in words})

    def meaning(word: str) -> str:
        truth = truth_of(word)
        return truths[truth] if truths and truth is not None else key(word, folded)

    for _, word in sorted(zip([-count for count in counts], words, strict=True)):
        spelling.setdefault(meaning(word), tidied(word) if saved else word)

    def spell(word: str) -> str:
        return "" if word.strip().lower() in missing else spelling[meaning(word)]

    return pd.Series(recoded(words, codes, spell), name=name)
