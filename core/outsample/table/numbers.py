"""Reads numbers as people write them: 1,234.50, 1.234,5, $12, 45%, (3), 12 kg, 8:30."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from outsample.api.arrays import Array
from outsample.table.cells import (
    MARKERS,
    Text,
    distinct,
    flags,
    matches,
    raw_bytes,
    raw_pieces,
    without,
)

SIGNS = "[$\u00a2-\u00a5\u0e3f\u20a0-\u20c0]"
CURRENCY = f"(?:US|R|C|A)?{SIGNS}"
# Only units that are not also the ending of a code, as "A" is in "12A". A letter needs its space.
UNITS = (
    rf"%|{SIGNS}|USD|EUR|GBP|CHF|kr|[mk]g|[mck]m|ms|min|ml|lbs?|oz|ft|mi|kWh?|[KMG]B|[kM]?Hz|°[CF]?"
)
UNITS += r"|km/h|mph|m2|sq ?ft|sec|hours|days|months|years"
DIGITS = {
    ".": r"(?:\d+|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?|\.\d+",
    ",": r"(?:\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?|,\d+",
}
WRITTEN = {
    mark: rf"(?P<open>\()?(?P<sign>[-+])?(?:(?P<currency>{CURRENCY}) ?(?P<inner>-)?)?"
    rf"(?P<digits>{digits})(?P<power>[eE][-+]?\d+)?"
    rf"(?: ?(?P<unit>{UNITS})| (?P<letter>[gmshlVW]))?(?P<close>[-)])?"
    for mark, digits in DIGITS.items()
}
CLOCK = r"(?:(?P<d>\d+) days?,? )?(?P<h>\d+):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d(?:\.\d+)?))?"
CLOCK += r"(?: ?(?P<half>[AaPp])[Mm])?"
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
    return matches(_regular(text), f"{WRITTEN[mark]}|{CLOCK}|{INFINITY}")


def read_numbers(text: Text, mark: str, missing: Collection[str] = ()) -> Numbers:
    """A percentage becomes a fraction, as in a spreadsheet, and a time becomes seconds."""
    if missing:
        text = without(text, missing)
    if mark == "." and (plain := _plain(text)) is not None:
        return Numbers(plain)
    words, codes = distinct(text)
    words = _regular(without(words, MARKERS))
    values, units = _written(words, mark)
    if (clocks := matches(words, CLOCK)).any():
        values[clocks] = _seconds(words.filter(clocks))
    values[matches(words, INFINITY)] = np.inf
    wrong = np.isnan(values) & flags(words.is_valid())
    names, unit_of_word = distinct(units)
    return Numbers(
        np.append(values, np.nan)[codes],
        np.append(wrong, False)[codes] if wrong.any() else None,
        tuple(names.to_pylist()),
        np.append(unit_of_word, -1)[codes] if len(names) else None,
    )


def _plain(text: Text) -> Array | None:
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


def _regular(text: Text) -> Text:
    """With ordinary digits, spaces and minus signs."""
    if any(piece.max(initial=0) > 127 for piece in raw_bytes(text)):
        text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "[\u2212\u2013]", "-")
        text = pc.replace_substring(text, "\u2019", "'")
    return text


def _written(words: Text, mark: str) -> tuple[Array, Text]:
    parts = pc.extract_regex(words, f"^{WRITTEN[mark]}$")

    def joined(*names: str) -> Text:
        nothing = pa.scalar("", words.type)
        return pc.binary_join_element_wise(*(pc.struct_field(parts, n) for n in names), nothing)

    digits = pc.replace_substring_regex(joined("digits", "power"), f"[{other_mark(mark)}' ]", "")
    values = pc.replace_substring(digits, ",", ".").cast(pa.float64())
    signs, units = joined("open", "sign", "inner", "close"), joined("currency", "unit", "letter")
    factor = np.select([matches(signs, r"\+?"), matches(signs, r"-|\(\)")], [1, -1], np.nan)
    scale = np.where(flags(pc.equal(units, "%")), 100, 1)
    numbers = values.to_numpy(zero_copy_only=False) * factor / scale
    return numbers, pc.if_else(pc.equal(units, ""), None, units)


def _seconds(clocks: Text) -> Array:
    parts = pc.extract_regex(clocks, f"^{CLOCK}$")

    def count(name: str) -> Array:
        return pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.float64()).to_numpy()

    half = parts.field("half")
    hours = np.where(matches(half, ""), count("h"), count("h") % 12 + 12 * matches(half, "[Pp]"))
    return ((count("d") * 24 + hours) * 60 + count("m")) * 60 + count("s")


def has_padded_codes(text: Text) -> bool:
    """Whether some value is like 00123, whose zeros no quantity would have."""
    firsts = (data[at[:-1][np.diff(at) > 1]] for data, at in raw_pieces(text))
    if not any((first == ord("0")).any() for first in firsts):
        return False
    return bool(matches(text.filter(pc.starts_with(text, "0")), r"0\d+\s*").any())
