"""Reads dates in their common spellings, as moments in UTC."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outsample.api.arrays import Array
from outsample.table.cells import MARKERS, Text, distinct, flags, matches, without

MONTH = (
    r"(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
DAY = r"\d\d?(?:st|nd|rd|th)?"
CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?"
ZONE = r"(?: ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?"
TIME = rf"(?:(?:T|,? +){CLOCK}{ZONE})?"
YEAR_FIRST = rf"\d{{4}}[-/.](?:0?[1-9]|1[0-2])[-/.]\d\d?{TIME}|(?:19|20)\d\d-(?:0[1-9]|1[0-2])"
NAMED = (
    rf"{WEEKDAY}(?:{DAY}[- /]{MONTH},?[- /](?:\d\d)?\d\d|{MONTH}[- ]{DAY},?[- ]\d{{4}}){TIME}"
    rf"|{MONTH}[- ]\d{{4}}|{WEEKDAY}{MONTH} +\d\d? {CLOCK}{ZONE} \d{{4}}"
)
# With dots and a short year every field has two digits, or 1.2.10 would be a date.
IN_DOUBT = rf"(?:\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d){TIME}"
ORDERS = {"dmy": r"\3-\2-\1", "mdy": r"\3-\1-\2", "ymd": r"\1-\2-\3"}
NO_DATE = np.datetime64("NaT", "us")


def look_like_dates(text: Text) -> Array:
    return matches(text, f"{YEAR_FIRST}|{NAMED}|{IN_DOUBT}")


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
    for shape, spelling in ((YEAR_FIRST, "ISO8601"), (f"{YEAR_FIRST}|{NAMED}", "mixed")):
        if (rows := np.isnat(moments) & matches(regular, shape)).any():
            written = regular.filter(rows).to_pandas()
            moments[rows] = in_utc(
                pd.to_datetime(written, format=spelling, utc=True, errors="coerce")
            )
    wrong = np.isnat(moments) & flags(words.is_valid())
    return np.append(moments, NO_DATE)[codes], np.append(wrong, False)[codes]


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
