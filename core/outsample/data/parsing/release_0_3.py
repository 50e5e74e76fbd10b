"""What release 0.3 took for numbers and dates, so that its runs resume on the same values."""

import pyarrow.compute as pc

from outsample.api.tables.markers import MARKERS
from outsample.data.parsing import dates
from outsample.data.parsing.cells import Text, matches, without
from outsample.data.parsing.clocks import CLOCK
from outsample.data.parsing.numbers import INFINITY, regular
from outsample.data.parsing.units import SIGNS

UNITS = rf"%|{SIGNS}|USD|EUR|GBP|CHF|kr|[mk]g|[mck]m|ms|min|ml|lbs?|oz|ft|mi|kWh?|[KMG]B|[kM]?Hz"
UNITS += r"|°[CF]?|km/h|mph|m2|sq ?ft|sec|hours|days|months|years"
NUMBER = rf"\(?[-+]?(?:(?:US|R|C|A)?{SIGNS} ?-?)?[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)?"
NUMBER += rf"(?: ?(?:{UNITS})| [gmshlVW])?[-)]?"
NUMBER += f"|{CLOCK}|{INFINITY}"
ZONE = r"(?: ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?"
NAMED = rf"{dates.DAY}[- /]{dates.MONTH},?[- /]\d+|{dates.MONTH}[- ](?:{dates.DAY},?[- ])?\d{{4}}"
DATE = rf"(?:\d+(?:[-/.]\d+){{1,2}}|{dates.WEEKDAY}(?:{NAMED}))(?:(?:T|,? +){dates.CLOCK}{ZONE})?"
DATE += rf"|{dates.WEEKDAY}{dates.MONTH} +\d\d? {dates.CLOCK}{ZONE} \d{{4}}"


def all_spelled_as(pattern: str, text: Text, missing: tuple[str, ...]) -> bool:
    """A column with a word or a later spelling was labels."""
    words = regular(without(pc.unique(text), MARKERS.union(missing)).drop_null())
    return bool(matches(words, pattern).all())
