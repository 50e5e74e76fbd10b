"""Keeps a spreadsheet from running the text in a CSV file as a formula."""

import pandas as pd
import pyarrow.compute as pc

from outsample.data.parsing.cells import as_text, flags

# After a sign, only a function, another program (`|`) or another sheet (`!`) can be called.
# Some spreadsheets take the full-width signs too.
FORMULA = (
    r"^[\s\pZ\pC]*(?:[=@\x{ff1d}\x{ff20}]"
    r"|[-+\x{ff0d}\x{ff0b}](?s:.*)(?:\pL[\pL\d_.]*\s*[(\x{ff08}]|[|!]))"
)


def without_formulas(values: pd.Series) -> tuple[pd.Series, int]:
    """With an apostrophe before each text that would be run, and the number of those.

    >>> without_formulas(pd.Series(["=1+1", "-x7Qb", "+44 (20) 7946", "-SUM(A1)"]))[0].tolist()
    ["'=1+1", '-x7Qb', '+44 (20) 7946', "'-SUM(A1)"]
    """
    if values.dtype.kind != "O":
        return values, 0
    formulas = flags(pc.match_substring_regex(as_text(values), FORMULA))
    if not formulas.any():
        return values, 0
    cells = values.astype(object)
    cells[formulas] = [f"'{cell}" for cell in cells[formulas]]
    return cells, int(formulas.sum())
