"""Matches the names of columns, and reads what a name says about its column."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from outsample.errors import InputError, nearest

ID_WORDS = {"id", "uuid", "guid", "rowid", "identifier", "pk"}
COUNTER_WORDS = {"index", "idx", "row", "rownames", "rownum", "no", "nr", "number", "num", "key"}
COUNTER_WORDS |= {"record", "obs", "observation", "serial", "seq", "sno", "序号", "编号"}
COUNTER_WORDS |= {"line", "case", "entry", "sample", "patient", "customer", "respondent"}
COUNTED = r"(row|record|line|case|serial|sl|sr|s|obs|customer|order|invoice|account|ticket) \w+"
CODE_WORDS = ID_WORDS | {"code", "key", "sku", "hash", "token"}
DATE_WORDS = {"date", "datetime", "timestamp", "time", "day", "month", "period", "dt", "ds", "dob"}
DATE_WORDS |= {"created", "updated", "birthday", "yyyymmdd", "yyyymm", "datum", "fecha", "日期"}
NOT_DATES = ("candidate", "mandate", "validate")


def _cased(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip()


def signature(name: str) -> str:
    """What stays of a name however it is written."""
    return re.sub(r"[\s_]+|(?<=\w)[-.](?=[^\W\d])", "", _cased(name))


def match(name: str, names: Collection[str]) -> str | None:
    """The one name that differs from `name` at most in letter case or in how words are joined."""
    if name in names:
        return name
    for form in (_cased, signature):
        wanted = form(name)
        if found := [other for other in names if form(other) == wanted]:
            return found[0] if len(found) == 1 else None
    return None


def renaming(
    wanted: Iterable[str], names: Collection[str], known: Collection[str]
) -> dict[str, str]:
    """From those of `names` that are not `known`, to the wanted names that they stand for."""
    absent = [name for name in wanted if name not in names]
    if not absent:
        return {}
    taken, alike = set(known), dict[str, list[str]]()
    for name in names:
        if name not in taken:
            alike.setdefault(signature(name), []).append(name)
    return {
        found: n for n in absent if (found := match(n, alike.get(signature(n), []))) is not None
    }


def find_column(name: str, names: Iterable[str], where: str) -> str:
    """The column that a user means by `name`."""
    names = list(names)
    if (found := match(name, names)) is None:
        raise InputError(f'No column "{name}" in {where}. {nearest(name, names)}')
    return found


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def names_an_id(name: str) -> bool:
    """Whether a name says by itself that its numbers only tell rows apart.

    >>> [names_an_id(name) for name in ("PassengerId", "row_no", "price_index", "paid")]
    [True, True, False, False]
    """
    words = _words(name)
    if not words:
        return name.strip() in ("", "#")
    if {words[0], words[-1]} & ID_WORDS:
        return not {"per", "by"} & set(words)
    return words[-1] in COUNTER_WORDS and bool(re.fullmatch(COUNTED, " ".join(words)))


def names_a_counter(name: str) -> bool:
    """Whether a name suits a row number, as it might a measurement."""
    words = _words(name)
    unnamed = re.fullmatch(r"Unnamed: \d+|\.\.\.1|level_0|(?i:(user|customer|order|item)id)", name)
    return bool(unnamed or (len(words) == 1 and words[0] in COUNTER_WORDS))


def names_a_date(name: str) -> bool:
    return bool({"date", "datetime", "timestamp", "created"}.intersection(_words(name)[-1:]))


def mentions_a_date(name: str) -> bool:
    """Whether a name suits a column of dates such as 20220629.

    >>> [mentions_a_date(name) for name in ("DateKey", "orderdate", "paid_at", "candidate")]
    [True, True, True, False]
    """
    words = _words(name)
    joined = any(re.fullmatch(r"date\w+|\w+date", w) and not w.endswith(NOT_DATES) for w in words)
    return joined or bool(DATE_WORDS.intersection(words)) or words[-1:] in (["at"], ["on"])


def names_a_code(name: str) -> bool:
    return bool(CODE_WORDS.intersection(_words(name)[-1:]))
