"""Reads numbers as people write them: 1,234.50, 1.234,5, $12, 45%, (3), 12 kg, 8:30, 1h 25m."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from outsample.api.arrays import Array
from outsample.api.tables.markers import MARKERS
from outsample.data.parsing import clocks, units
from outsample.data.parsing.cells import (
    CellError,
    Text,
    distinct,
    flags,
    holds,
    matches,
    raw_bytes,
    raw_pieces,
    without,
    wrong_cell,
)
from outsample.data.parsing.clocks import CLOCK, Pairs
from outsample.data.parsing.dates import MONTH

LETTER = r"[^\x00-\x23\x25-\x40\x5b-\x60\x7b-\x7f]"  # or a sign such as $ or °
WORD = rf"{LETTER}{{1,12}}[23]?\.?"
PER = rf" ?(?:/|per ) ?(?:100 ?)?{WORD}"
BEFORE = "|".join(
    ["sq\\.?", "square", "cu\\.?", "cubic", "fl\\.?", *(f"{m}s?" for m in units.MULTIPLIERS)]
)
UNIT = rf'%|"|(?:(?i:{BEFORE}) ?)?{WORD}(?:{PER})?|{PER}'
NO_UNIT = rf"(?i:st|nd|rd|th|[ap]\.?m\.?)|{MONTH}"
DIGITS = {
    ".": r"(?:\d+|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?|\.\d+",
    ",": r"(?:\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?|,\d+",
}
WRITTEN = {
    mark: rf"(?P<open>\()?(?P<sign>[-+])?(?:(?P<currency>{units.CURRENCY}) *(?P<inner>[-(])?)?"
    rf"(?P<digits>{digits})(?P<power>[eE][-+]?\d+)?(?P<shut>\))?"
    rf"(?: *(?P<unit>{UNIT}))?(?P<close>[-)])?"
    for mark, digits in DIGITS.items()
}
ZERO = rf"(?:{units.CURRENCY}) *-+[ ?]*|-+[ ?]*(?:{units.CURRENCY})"  # as accountants write it
TERM = r"""(\d+(?:\.\d+)?) ?([A-Za-z]{1,7}|['"])"""
COMPOUND = rf"(?:PT)?{TERM}(?:\.?,? ?(?:and )?{TERM}){{1,3}}\.?|PT{TERM}"
INFINITY = r"[-+]?(?:(?i:inf|infinity)|∞)"
USUAL_MARKERS = ("", "NA", "N/A", "n/a", "null", "NULL", "None", "?", "-")


@dataclass(frozen=True)
class Numbers:
    values: Array
    wrong: Array = None
    """Which rows hold something else. None if none does."""
    units: tuple[str, ...] = ()
    unit_of_row: Array = None
    """Positions in `units`, or -1. None if there are no units."""

    @property
    def mistakes(self) -> int:
        return 0 if self.wrong is None else int(self.wrong.sum())


def other_mark(mark: str) -> Any:
    return "," if mark == "." else "."


def spelled_with(text: Text, mark: str) -> Array:
    """Which values are numbers, given this decimal mark."""
    return matches(regular(text), f"{WRITTEN[mark]}|{CLOCK}|{COMPOUND}|{ZERO}|{INFINITY}")


def with_other_mark_only(text: Text, read: Numbers, mark: str) -> Array:
    """Which of the cells that could not be read are numbers with the other decimal mark."""
    found = np.zeros(len(text), bool)
    if read.wrong is not None:
        found[read.wrong] = ~np.isnan(
            read_numbers(text.filter(read.wrong), other_mark(mark)).values
        )
    return found


def wrong_mark(name: str, mark: str, values: Any, wrong: Array) -> CellError:
    fix = "Correct it, or give --missing with that text."
    return wrong_cell(name, f'numbers whose decimal mark is "{mark}"', values, wrong, fix)


def read_numbers(
    text: Text, mark: str, missing: Collection[str] = (), pairs: Pairs = None
) -> Numbers:
    """A percentage becomes a fraction, as in a spreadsheet, and a time becomes seconds."""
    if missing:
        text = without(text, missing)
    if mark == "." and (plain := plain_numbers(text)) is not None:
        return Numbers(plain)
    words, codes = distinct(text)
    words = regular(without(words, MARKERS))
    # 0,000 is zero whichever the mark.
    words = pc.replace_substring_regex(words, rf"^0+(?:[{other_mark(mark)}]000)+(\D|$)", r"0\1")
    words = clocks.as_minutes(words) if pairs == "minutes" else words
    values, unit_of_word, names = _written(words, mark)
    wrong = np.isnan(values) & flags(words.is_valid())
    if len(rest := np.flatnonzero(wrong)):
        others = words.take(rest)
        if (times := matches(others, CLOCK)).any():
            values[rest[times]] = clocks.seconds(others.filter(times))
            doubted = matches(others, clocks.PAIR) if pairs == "doubted" else np.zeros_like(times)
            for unit, rows in ((units.CLOCK, times & ~doubted), (units.PAIR, doubted)):
                if rows.any():
                    unit_of_word[rest[rows]] = names.setdefault(unit, len(names))
        if (compound := matches(others, COMPOUND)).any():
            compound = compound & ~matches(others, clocks.TOO_MANY_INCHES)
        for at, word in zip(rest[compound], others.filter(compound).to_pylist(), strict=True):
            if found := units.summed([(float(n), unit) for n, unit in re.findall(TERM, word)]):
                values[at], unit_of_word[at] = found[0], names.setdefault(found[1], len(names))
        values[rest[matches(others, ZERO)]] = 0
        values[rest[matches(others, INFINITY)]] = np.inf
        wrong &= np.isnan(values)
    return Numbers(
        np.append(values, np.nan)[codes],
        np.append(wrong, False)[codes] if wrong.any() else None,
        tuple(names),
        np.append(unit_of_word, -1)[codes] if len(names) else None,
    )


def pairs_in(text: Text, read: Numbers, missing: Collection[str]) -> Pairs:
    """What a column makes of 48:13 and 3'07". `read` has them in the usual way."""
    if (not read.units and read.wrong is None) or not holds(text, b':"'):
        return None
    return clocks.pairs_among(regular(without(pc.unique(text), missing)))


def plain_numbers(text: Text) -> Array | None:
    """The quick way, for numbers as a program writes them."""

    def cast(text: Text) -> Array | None:
        try:
            text.slice(0, 100).cast(pa.float64())  # a cast that fails still visits every row
            return text.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            return None

    if (values := cast(text)) is not None:
        return values
    return cast(pc.if_else(pc.is_in(text, pa.array(USUAL_MARKERS, text.type)), None, text))


def regular(text: Text) -> Text:
    """With ordinary digits, spaces and minus signs."""
    if any(piece.max(initial=0) > 127 for piece in raw_bytes(text)):
        text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "[\u2212\u2013]", "-")
        text = pc.replace_substring(text, "\u2019", "'")
    return text


def _written(words: Text, mark: str) -> tuple[Array, Array, dict[str, int]]:
    """The numbers, the position of each one's unit or -1, and the units' positions."""
    parts = pc.extract_regex(words, f"^{WRITTEN[mark]}$")

    def joined(*names: str, by: str = "") -> Text:
        between = pa.scalar(by, words.type)
        return pc.binary_join_element_wise(*(pc.struct_field(parts, n) for n in names), between)

    digits = pc.replace_substring_regex(joined("digits", "power"), f"[{other_mark(mark)}' ]", "")
    values = pc.replace_substring(digits, ",", ".").cast(pa.float64())
    signs = joined("open", "sign", "inner", "shut", "close")
    factor = np.select([matches(signs, r"\+?"), matches(signs, r"-|\(\)")], [1, -1], np.nan)
    spellings, codes = distinct(joined("currency", "unit", by="|"))
    names: dict[str, int] = {}
    places, sizes, shares = np.full(len(spellings) + 1, -1), *np.ones((2, len(spellings) + 1))
    for at, spelling in enumerate(spellings.to_pylist()):
        unit, sizes[at] = units.joined(*spelling.split("|"))
        if re.fullmatch(NO_UNIT, unit):  # 1st, 3 PM and 4 May are no quantities
            sizes[at] = np.nan
        elif unit:
            places[at], shares[at] = names.setdefault(unit, len(names)), 100 if unit == "%" else 1
    numbers = values.to_numpy(zero_copy_only=False) * factor * sizes[codes] / shares[codes]
    return numbers, np.where(np.isnan(numbers), -1, places[codes]), names


def has_padded_codes(text: Text) -> bool:
    """Whether some value is like 00123, whose zeros no quantity would have."""
    firsts = (data[at[:-1][np.diff(at) > 1]] for data, at in raw_pieces(text))
    if not any((first == ord("0")).any() for first in firsts):
        return False
    return bool(matches(text.filter(pc.starts_with(text, "0")), r"0\d+\s*").any())
