"""Splitters, which make the validation folds."""

from outsample.api import Splitter, hookimpl
from outsample_plugins.splitters.column import FromColumn
from outsample_plugins.splitters.kfold import Holdout, KFold
from outsample_plugins.splitters.walk_forward import WalkForward


@hookimpl
def outsample_splitters() -> list[Splitter]:
    return [FromColumn(), WalkForward(), Holdout(), KFold()]
