"""The estimators' documentation of their parameters, made from the spec's own descriptions."""

import re
import textwrap
from inspect import cleandoc, signature
from typing import TypeVar

from outsample.estimators.inputs import ONE_COLUMN, SEVERAL_COLUMNS
from outsample.spec import Spec

E = TypeVar("E", bound=type)

IN_PYTHON = {
    "loss": "Or a `Loss`, or a function of `y_true` and `y_pred`.",
    "hypothesis": "Or a `HypothesisClass`, or any scikit-learn estimator.",
    "sampler": "Or any Optuna sampler.",
    "pruner": "Or any Optuna pruner.",
    "cv": "Or a `Splitter`, a scikit-learn splitter, or pairs of positions.",
} | dict.fromkeys(ONE_COLUMN + SEVERAL_COLUMNS, "By name, or by position from 0.")
INSTEAD = {
    "random_state": "Seeds the folds and the search.",
    "time": "A column of dates or numbers. Validation then holds out later rows than it learns.",
    "labeler": "Makes the answers from price bars. `y` is then the closing price.",
    "accept": "A finding not to warn of, as KIND:COLUMN. One or a list.",
}
ATTRIBUTES = """
Attributes
----------
model_ : Model
    The fitted model, which needs neither the search nor this estimator.
risk_ : float
    The loss to expect on new rows: the validation loss, corrected for having chosen by it.
validation_loss_ : float
    The loss of the out-of-fold predictions.
findings_ : list of Finding
    Reasons to doubt the model, such as a leak. `fit` warns of each with a `FindingWarning`.
segments_ : list of Segment
    The out-of-fold figures in each group of `by`, and where the model does worst.
leaderboard_ : pandas.DataFrame
    One row for each trial, best first, with its weight in the model.
study_ : optuna.Study
    Every trial, with its parameters and the loss of each fold.
notes_ : tuple of str
    What was decided or left out in reading the rows.
"""


def in_python(text: str) -> str:
    """With parameters in place of flags.

    >>> in_python("Use --drop, or --label-end.")
    'Use `drop`, or `label_end`.'
    """
    return re.sub(
        r"(?<![\w-])--([a-z][a-z-]*)", lambda flag: f"`{flag[1].replace('-', '_')}`", text
    )


def documented(estimator: E) -> E:
    """Adds the sections Parameters and Attributes to the class's docstring."""
    lines = ["Parameters", "----------"]
    for name, parameter in signature(estimator).parameters.items():
        said = INSTEAD.get(name) or in_python(str(Spec.model_fields[name].description))
        said = f"{said.replace('Repeatable.', 'One or a list.')} {IN_PYTHON.get(name, '')}"
        lines.append(f"{name} : default={parameter.default!r}")
        lines += textwrap.wrap(said, 88, initial_indent="    ", subsequent_indent="    ")
    summary, _, example = cleandoc(estimator.__doc__ or "").partition("\n\n")
    sections = summary, "\n".join(lines), ATTRIBUTES.strip(), f"Examples\n--------\n{example}"
    estimator.__doc__ = "\n\n".join(sections)
    return estimator
