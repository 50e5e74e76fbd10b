"""Folds that the table itself states."""

from collections.abc import Iterator

import numpy as np

from outsample.api import Array, InputError, SplitRows, Splitter

NEVER_HELD_OUT = ("", "-1", "-1.0", "train", "training")
TEST = ("test", "testing", "holdout")
MOST_FOLDS = 100


class FromColumn(Splitter):
    """Each value of the --folds column is a fold. Blank, -1 and "train" are never held out."""

    name = "column"

    def suits(self, rows: SplitRows) -> bool:
        return "folds" in rows.roles

    def split(self, rows: SplitRows) -> Iterator[tuple[Array, Array]]:
        if (column := rows.roles.get("folds")) is None:
            raise InputError(f'The splitter "{self.name}" needs --folds, the column to read.')
        values = column.astype("str").str.strip().str.lower()
        if values.isin(TEST).any():
            raise InputError(
                f'"{column.name}" calls some rows "test", but the rows of a fold help to choose '
                "the model, which then trains on them. Give them with --test, or call them "
                '"validation".'
            )
        folds, names = values.mask(values.isin(NEVER_HELD_OUT)).factorize(sort=True)
        if not 0 < len(names) <= MOST_FOLDS:
            raise InputError(
                f'"{column.name}" names {len(names):,} folds, and there must be 1 to {MOST_FOLDS}. '
                'A row that is blank, -1 or "train" is in none.'
            )
        for fold in range(len(names)):
            train = ~(held_out := folds == fold)
            if (times := rows.roles.get("time")) is not None:
                train &= (times <= times[held_out].max()).to_numpy()
            yield np.flatnonzero(train), np.flatnonzero(held_out)
