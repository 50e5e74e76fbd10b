"""Reads dates in their common spellings, as moments in UTC."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsample.api.arrays import Array
from outsample.api.tables.markers import MARKERS
from outsample.data.parsing import zones
from outsample.data.parsing.cells import Text, distinct, flags, matches, without

MONTH = (
    r"(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
DAY = r"\d\d?(?:st|nd|rd|th)?"
CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?"
OFFSET = r"[-+]\d\d(?::?\d\d)?"
REMARK = r" [A-Z]{3,5}| ?\([A-Za-z ]+\)|\[[-\w/]+\]"  # the zone's name, after its offset
SHIFT = rf"(?:{OFFSET}|(?:UTC|GMT) ?[-+]\d\d?(?::?\d\d)?)(?:{REMARK})?"
ZONE = rf"(?: ?(?:Z|UTC|GMT|{SHIFT})| {zones.NAME})?"
TIME = rf"(?:(?:T|:|,? +(?:at )?){CLOCK}{ZONE})?"
YEAR, MM, DD = r"(?:18|19|20|21)\d\d", r"0[1-9]|1[0-2]", r"0[1-9]|[12]\d|3[01]"
YEAR_FIRST = (
    rf"\d{{4}}[-/.](?:0?[1-9]|1[0-2])[-/.]\d\d?{TIME}|(?:19|20)\d\d-(?:{MM})"
    rf"|{YEAR}(?:{MM})(?:{DD})[T ]\d\d:?\d\d(?::?\d\d)?{ZONE}|\d{{4}}年\d\d?月\d\d?日{TIME}"
)
GAP = r"(?:[-/]|[.,]? ?)"
NAMED = (
    rf"{WEEKDAY}(?:{DAY}(?: of )?{GAP}{MONTH}{GAP}(?:\d\d)?\d\d"
    rf"|{MONTH}{GAP}{DAY}(?:[-/,]|,?[- ])\d{{4}}"
    rf"|\d{{4}}{GAP}{MONTH}{GAP}{DAY}){TIME}"
    rf"|{MONTH}[- ]?\d{{4}}|{WEEKDAY}{MONTH} +\d\d? {CLOCK}{ZONE} \d{{4}}"
)
# These could be any numbers, so they are dates only in a column that is known to hold dates.
BARE = {
    rf"^({YEAR})({MM})({DD})([0-2]\d)([0-5]\d)([0-5]\d)$": r"\1-\2-\3 \4:\5:\6",
    rf"^({YEAR})({MM})({DD})([0-2]\d)([0-5]\d)$": r"\1-\2-\3 \4:\5",
    rf"^({YEAR})({MM})({DD})(?:\.0)?$": r"\1-\2-\3",
    rf"^((?:19|20)\d\d)({MM})(?:\.0)?$": r"\1-\2",
    rf"^(0?[1-9]|[12]\d|3[01])({DD})((?:19|20)\d\d)(?:\.0)?$": r"\1/\2/\3",
}
RESPELLED = {
    r"^(\d{4})年(\d\d?)月(\d\d?)日": r"\1-\2-\3",
    rf"^(\d\d?|\d{{4}})\.? ?({MONTH})(\d+)": r"\1 \2 \3",
    rf"^({MONTH})(\d)": r"\1 \2",
    r"(\d),(\d{4})( |$)": r"\1, \2\3",
    r"^([^:]*[-/. ]\d+):(\d\d:\d\d:\d\d)": r"\1 \2",
    " at ": " ",
    # dateutil takes GMT+2 for two hours behind.
    r"(?:UTC|GMT) ?([-+])(\d)(:\d\d)?( |$)": r"\10\2\3\4",
    r"(?:UTC|GMT) ?([-+])": r"\1",
    rf"(:\d\d(?:[.,]\d+)?(?: ?[AaPp][Mm])? ?{OFFSET})(?:{REMARK})": r"\1",
}
ZONED = rf"^(?P<before>.*\d(?: ?[AaPp][Mm])?) (?P<zone>{zones.NAME})(?P<after> \d{{4}})?$"
# With dots and a short year every field has two digits, or 1.2.10 would be a date.
IN_DOUBT = rf"(?:\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d){TIME}"
ORDERS = {"dmy": r"\3-\2-\1", "mdy": r"\3-\1-\2", "ymd": r"\1-\2-\3"}
NO_DATE = np.datetime64("NaT", "us")


def look_like_dates(text: Text) -> Array:
    return matches(text, f"{YEAR_FIRST}|{NAMED}|{IN_DOUBT}")


def look_like_bare_dates(text: Text) -> Array:
    """Such as 20220629."""
    return matches(text, "|".join(BARE))


def separated(text: Text) -> Text:
    """With 20220629 written as 2022-06-29."""
    if not flags(
        pc.utf8_is_digit(pc.utf8_slice_codeunits(pc.utf8_ltrim_whitespace(text), 0, 6))
    ).any():
        return text
    words, codes = distinct(text)
    return _replaced(pc.utf8_trim_whitespace(words), BARE).take(pa.array(codes, mask=codes < 0))


def _replaced(words: Text, replacements: dict[str, str]) -> Text:
    for pattern, replacement in replacements.items():
        words = pc.replace_substring_regex(words, pattern, replacement)
    return words


def in_utc(values: pd.Series) -> Array:
    """Typed dates. One with no zone is taken as it stands."""
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        values = values.dt.tz_convert(None)
    return values.to_numpy().astype("datetime64[us]", copy=False)


def from_serials(days: Array) -> Array:
    """A spreadsheet's counts of days."""
    seconds = np.round(np.clip(days, -1e6, 1e7) * 86_400)
    return np.datetime64("1899-12-30", "us") + seconds.astype("timedelta64[s]")


def could_be_serials(days: Array) -> bool:
    """Whether all fall from 1930 to 2100."""
    known = days[~np.isnan(days)]
    return bool(len(known) and known.min() > 11_000 and known.max() < 73_000)


def read_dates(text: Text, order: str | None, missing: Collection[str] = ()) -> tuple[Array, Array]:
    """The moments, and which rows hold something else. With no order, 01/02/2024 is such a row."""
    if missing:
        text = without(text, missing)
    for zone in (None, "UTC"):
        try:
            text.slice(0, 100).cast(pa.timestamp("us", zone))
            moments = text.cast(pa.timestamp("us", zone)).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            continue
        return moments, np.zeros(len(text), bool)
    words, codes = distinct(text)
    words = without(words, MARKERS)
    regular = pc.if_else(matches(words, IN_DOUBT), _year_first(words, order), words)
    regular = pc.replace_substring_regex(regular, r"(\.\d{6})\d+", r"\1")
    moments = np.full(len(words), NO_DATE)
    if (rows := matches(regular, YEAR_FIRST)).any():
        moments[rows] = _moments(regular.filter(rows), ["ISO8601"])
    if (rows := np.isnat(moments) & matches(regular, f"{YEAR_FIRST}|{NAMED}")).any():
        moments[rows] = _zoned(_replaced(regular.filter(rows), RESPELLED))
    wrong = np.isnat(moments) & flags(words.is_valid())
    return np.append(moments, NO_DATE)[codes], np.append(wrong, False)[codes]


def _zoned(words: Text) -> Array:
    parts = pc.extract_regex(words, ZONED)
    before, zone, after = (pc.struct_field(parts, name) for name in ("before", "zone", "after"))
    local = pc.binary_join_element_wise(before, after, pa.scalar("", words.type))
    moments = _moments(pc.coalesce(local, words), ["ISO8601", "mixed"])
    names, codes = distinct(zone)
    for code, name in enumerate(names.to_pylist()):
        moments[codes == code] = zones.from_local(moments[codes == code], name)
    return moments


def _moments(words: Text, spellings: list[str]) -> Array:
    moments = np.full(len(words), NO_DATE)
    for spelling in spellings:
        if (rows := np.isnat(moments)).any():
            written = words.filter(rows).to_pandas()
            moments[rows] = in_utc(
                pd.to_datetime(written, format=spelling, utc=True, errors="coerce")
            )
    return moments


def dates_in_some_order(text: Text) -> Array:
    return ~(read_dates(text, "dmy")[1] & read_dates(text, "mdy")[1])


def _year_first(words: Text, order: str | None) -> Text:
    if order is None:
        return words
    words = pc.replace_substring_regex(words, r"^(\d\d?)[-/.](\d\d?)[-/.](\d+)", ORDERS[order])
    words = pc.replace_substring_regex(words, r"^(69|[7-9]\d)-", r"19\1-")
    return pc.replace_substring_regex(words, r"^(\d\d)-", r"20\1-")


def likeliest_orders(text: Text) -> list[str]:
    """The orders under which most values are dates. Two, if the values do not tell them apart."""
    words = pc.utf8_trim_whitespace(pc.unique(text))
    words = words.filter(matches(words, IN_DOUBT))
    if not len(words):
        return []
    days = pc.unique(pc.replace_substring_regex(words, r"[T, ].*", ""))
    wrong = {order: read_dates(days, order)[1].sum() for order in ("dmy", "mdy")}
    return [order for order, count in wrong.items() if count == min(wrong.values())]
