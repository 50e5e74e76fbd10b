"""Reads times such as 8:30, and decides whether a pair of numbers is minutes and seconds."""

from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from outsample.api.arrays import Array
from outsample.data.parsing.cells import Text, matches

CLOCK = r"(?:(?P<d>\d+) days?,? )?(?P<h>\d+):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d(?:\.\d+)?))?"
CLOCK += r"(?: ?(?P<half>[AaPp])[Mm])?"
PAIR, TRIPLE = r"\d+:[0-5]\d", r"\d+:[0-5]\d:[0-5]\d(?:\.\d+)?"
PRIMES = r"""\d+' ?\d+(?:\.\d+)?\x22"""
TOO_MANY_INCHES = r"""\d+' ?(?:1[3-9]|[2-5]\d)(?:\.\d+)?\x22"""
HOUR = 3600
LONG = 10 * HOUR  # usual as a time of day, and not as the length of a race or a film

Pairs = Literal["minutes", "doubted"] | None
"""What 48:13 and 3'07" are. With None, they are hours and minutes, and feet and inches."""


def seconds(clocks: Text) -> Array:
    parts = pc.extract_regex(clocks, f"^{CLOCK}$")

    def count(name: str) -> Array:
        return pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.float64()).to_numpy()

    half = parts.field("half")
    hours = np.where(matches(half, ""), count("h"), count("h") % 12 + 12 * matches(half, "[Pp]"))
    return ((count("d") * 24 + hours) * 60 + count("m")) * 60 + count("s")


def as_minutes(words: Text) -> Text:
    """With 48:13 and 48'13" written as 48min 13s."""
    pair = r"""^(\d+)(?::|' ?)([0-5]?\d(?:\.\d+)?)"?$"""
    words = pc.replace_substring_regex(words, pair, r"\1min \2s")
    return pc.replace_substring_regex(words, r'^([\d.]+)"$', r"\1s")


def pairs_among(words: Text) -> Pairs:
    """From the different values of a column."""
    if (primes := matches(words, PRIMES).sum()) > 0:
        return "minutes" if matches(words, TOO_MANY_INCHES).sum() > primes / 4 else None
    if not (triples := matches(words, TRIPLE)).any() or matches(words, r".*\d ?[AaPp][Mm]").any():
        return None
    full = seconds(words.filter(triples))
    if np.median(full) >= LONG or not (full % 60).any():
        return None
    # A stopwatch leaves out the hours where there are none. No time of day passes 24:00.
    pairs = matches(words, PAIR)
    longest = seconds(words.filter(pairs)).max() if pairs.any() else 0
    return "minutes" if full.min() >= HOUR and 24 * HOUR < longest < 60 * HOUR else "doubted"
