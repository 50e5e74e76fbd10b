"""The errors that users see, and the wording that they share."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches

from pydantic import BaseModel, ValidationError


class InputError(ValueError):
    """A mistake in the data or the settings. The message names the culprit and the fix."""


class RowsError(InputError):
    """A mistake in a row or two: those rows from 0, and the text after them."""

    def __str__(self) -> str:
        rows, after = self.args
        return f"Row{'s' * (len(rows) > 1)} {' and '.join(str(row + 1) for row in rows)} {after}"

    def counted(self, place: Callable[[int], int]) -> "RowsError":
        """The same mistake, with its rows counted in the whole table."""
        return RowsError([place(row) for row in self.args[0]], self.args[1])


class SourceUnavailableError(InputError):
    """The source did not answer. The same settings may work a little later."""


class DamagedModelError(InputError):
    """A stored model's files will not load anywhere, as opposed to lacking something here."""


class FindingWarning(UserWarning):
    """A check found a reason to doubt the model, or the estimate of its loss."""


class ForecastWarning(UserWarning):
    """A forecast was made, though its tables may not have been read as the user meant them."""


class UnseenValueWarning(UserWarning):
    """Rows were answered, though `rows` of them hold a value in `column` that training lacked."""

    def __init__(self, column: str, rows: int) -> None:
        super().__init__(column, rows)
        self.column, self.rows = column, rows

    def __str__(self) -> str:
        return (
            f'{self.rows:,} row{"s have" if self.rows > 1 else " has"} a "{self.column}" that '
            "training never saw, which counts as missing. Check its spelling, or train again."
        )


class SearchError(RuntimeError):
    """No model could be trained. The message says why."""


def listed(values: Iterable[object], most: int = 12) -> str:
    """Quote values for a message.

    >>> listed("abc", most=2)
    '"a", "b" and 1 more'
    """
    quoted = [f'"{value}"' for value in values]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def figure(value: float) -> str:
    """A number as a person would write it.

    >>> figure(0.123456), figure(1234567.8)
    ('0.1235', '1,234,568')
    """
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def nearest(name: str, known: Iterable[str]) -> str:
    """One sentence that offers the nearest known name, or else lists them.

    >>> nearest("Prcie", ["Price", "Rooms"])
    'Did you mean "Price"?'
    """
    folded = {option.casefold(): option for option in known}
    if close := get_close_matches(name.casefold(), folded, n=1):
        return f'Did you mean "{folded[close[0]]}"?'
    return f"Choose from {listed(folded.values())}." if folded else "There are none."


def refusal(error: ValidationError, model: type[BaseModel], subject: str) -> InputError:
    """Reword the first fault that pydantic found in the settings of `subject`."""
    fault = error.errors()[0]
    key = str(fault["loc"][0]) if fault["loc"] else ""
    if fault["type"] == "extra_forbidden":
        return InputError(f'No setting "{key}" in {subject}. {nearest(key, model.model_fields)}')
    if fault["type"] == "value_error":
        return InputError(str(fault["ctx"]["error"]))
    return InputError(f'"{key}" in {subject} is {fault["input"]!r}. {fault["msg"]}.')
