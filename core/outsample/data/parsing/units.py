"""The units that stand beside numbers: which are one, and which convert into each other.

Any word can be a unit. One that is not listed here converts only into its own spellings.
"""

import re
from functools import lru_cache

SIGNS = "[$\u00a2-\u00a5\u0e3f\u20a0-\u20c0]"
CODES = "USD|EUR|GBP|CHF|INR|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|AED|SGD|HKD|RUB"
CURRENCY = rf"(?:[A-Z]{{1,2}})?{SIGNS}|R[sp]\.?|kr\.?|{CODES}"
ONES = "ones"
"""Of numbers that are written with multipliers, such as 1.2k."""
CLOCK = "h:m"
"""Of a time such as 8:30, which is read as seconds."""
PAIR = "h:m/m:s"
"""Of a time such as 8:30 that may as well be minutes and seconds."""
AMBIGUOUS = frozenset({"m", "MM", "kb"})
"""Those that mean one thing or another by the units beside them."""
DAY, FOOT, POUND = 86_400, 30.48, 0.45359237


def _sizes(spellings: dict[str, float]) -> dict[str, float]:
    return {name: size for names, size in spellings.items() for name in names.split()}


MULTIPLIERS = _sizes(
    {ONES: 1, "k thousand": 1e3, "lakh lac": 1e5, "m MM mn mio million": 1e6, "cr crore": 1e7}
    | {"b bn billion": 1e9, "trillion": 1e12, "万": 1e4, "亿 億": 1e8}
)
HOURS = {f"s sec second {CLOCK}": 1, "ms": 1e-3, "min minute": 60, "h hr hour": 3600}
DAYS: dict[str, float] = {"d day": DAY, "w wk week": 7 * DAY}
YEARS = {"mo month": 30.4375 * DAY, "y yr year": 365.25 * DAY}
# An m is minutes beside hours, months beside years, and either beside days.
TIMES = [DAYS, HOURS | DAYS | {"m": 60}, YEARS | DAYS | {"m": 30.4375 * DAY}, HOURS | DAYS | YEARS]
LENGTHS = {"cm": 1, "mm MM": 0.1, "m meter metre": 100, "km kilometer kilometre": 1e5}
LENGTHS |= {'in inch inches "': FOOT / 12, "ft foot feet '": FOOT, "mi mile": 5280 * FOOT}
MASSES = {"kg kilo kilogram": 1, "mg": 1e-6, "g gm gram": 1e-3, "t tonne": 1e3}
MASSES |= {"lb": POUND, "oz": POUND / 16}
AREAS = {"m2 sqm sqmeter sqmetre": 1, "sqft ft2 sqfeet": (FOOT / 100) ** 2, "ha hectare": 1e4}
AREAS |= {"sqyd sqyard": (3 * FOOT / 100) ** 2, "acre": 43_560 * (FOOT / 100) ** 2}
DIMENSIONS = [
    *map(_sizes, (*TIMES, LENGTHS, MASSES, AREAS)),
    _sizes({"ml cc cm3": 1, "cl": 10, "dl": 100, "l ltr liter litre": 1e3, "m3": 1e6}),
    _sizes({"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "kib": 2**10, "mib": 2**20, "gib": 2**30}),
    _sizes({"kb Kb": 1e3, "Mb": 1e6, "Gb": 1e9, "Tb": 1e12}),
    _sizes({"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}),
    _sizes({"w watt": 1, "kw": 1e3, "hp bhp": 745.7}),
    _sizes({"wh": 1, "kwh": 1e3}),
    _sizes({"km/h kmh kph kmph": 1, "mph": 1.609344, "m/s": 3.6}),
    *(_sizes({names: 1}) for names in ("$ us$ usd", "€ eur euro", "£ gbp", "₹ rs inr")),
    *(_sizes({names: 1}) for names in ("°c", "°f", "v volt", PAIR)),
    MULTIPLIERS,
]
LETTERS = frozenset("gmshlVW%°")
"""Those that alone are more often a unit than the end of a code, as "A" is in "12A"."""


@lru_cache(4096)
def canonical(unit: str) -> str:
    """Without letter case, spaces, dots and a plural's ending.

    >>> [canonical(unit) for unit in ("Kms", "Sq. Ft.", "ms", "km per h")]
    ['km', 'sqft', 'ms', 'km/h']
    """
    if re.match("M[A-Z]", unit) and not is_listed(unit.lower()):
        return unit  # MW is not mW
    if re.fullmatch("MM|[KMGT]b|[kKMGT]B(ps|/s)", unit):
        return unit  # MM may be millions, and a bit is not a byte
    name = re.sub(r"[ .]", "", re.sub(r" ?\bper ", "/", unit.casefold())).replace("square", "sq")
    return name if is_listed(name) or len(name) < 3 or "/" in name else name.removesuffix("s")


def is_listed(name: str) -> bool:
    return any(name in sizes for sizes in DIMENSIONS)


def is_ambiguous(unit: str) -> bool:
    return canonical(unit) in AMBIGUOUS


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(CURRENCY, unit))


def is_known(unit: str) -> bool:
    """Whether it is a unit beyond doubt."""
    return is_currency(unit) or unit in LETTERS or (len(unit) > 1 and is_listed(canonical(unit)))


def rank(unit: str) -> int:
    """Its place in an order that no data changes, with the usual unit of a dimension first."""
    names = [name for sizes in DIMENSIONS[len(TIMES) - 1 :] for name in sizes]
    return names.index(name) if (name := canonical(unit)) in names else len(names)


def shown(unit: str) -> str:
    """What to call it in a message."""
    return "plain numbers" if unit in ("", ONES) else f'"{unit}"'


def sizes_beside(unit: str, other: str) -> set[tuple[float, float]]:
    """The sizes of both units, in each dimension that has them."""
    unit, other = canonical(unit), canonical(other)
    return {(sizes[unit], sizes[other]) for sizes in DIMENSIONS if unit in sizes and other in sizes}


@lru_cache(4096)
def factor(unit: str, wanted: str) -> float | None:
    """What turns a number in `unit` into one in `wanted`. None if nothing does, or two things do.

    >>> factor("g", "kg"), factor("m", "s"), factor("m", "cm"), factor("y", "m")
    (0.001, 60.0, 100.0, 12.0)
    >>> factor("kmpl", "km/kg"), factor("m", "d"), factor("MM", "M"), factor("Mb", "MB")
    (None, None, None, None)
    """
    if canonical(unit) == canonical(wanted) or (unit, wanted) == (CLOCK, ""):
        return 1.0
    found = {size / other for size, other in sizes_beside(unit, wanted)}
    return found.pop() if len(found) == 1 else None


def joined(currency: str, suffix: str) -> tuple[str, float]:
    """The one unit of what stands before and after a number, and what multiplies the number.

    >>> joined("$", "M"), joined("", "k km"), joined("$", "USD"), joined("$", "/hr")
    (('$', 1000000.0), ('km', 1000.0), ('$', 1.0), ('$/hr', 1.0))
    """
    currency, size = currency.strip(), 1.0
    first, rest = re.fullmatch(rf"(.*?)(?: |(?={SIGNS})|$)(.*)", suffix).groups()  # type: ignore[union-attr]
    name = "MM" if currency and first == "mm" else canonical(first)
    if (currency or (rest and not rest.startswith(("/", "per ")))) and name in MULTIPLIERS:
        suffix, size = rest, MULTIPLIERS[name]
    return currency + ("" if factor(suffix, currency) == 1 else suffix), size


def summed(terms: list[tuple[float, str]]) -> tuple[float, str] | None:
    """Such as 1 h and 25 m, in the first unit of their dimension. None if they have none."""
    names = [canonical(unit) for _, unit in terms]
    for sizes in DIMENSIONS:
        each = [sizes.get(name, 0) for name in names]
        if all(each) and each == sorted(set(each), reverse=True):
            total = sum(count * size for (count, _), size in zip(terms, each, strict=True))
            first = next(iter(sizes))
            return total / sizes[first], first
    return None
