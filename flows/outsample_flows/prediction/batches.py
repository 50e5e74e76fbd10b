"""Predicts for a table that comes in batches."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from outsample.api import Table
from outsample.data.parsing.cells import CellError
from outsample.data.parsing.items import anchored
from outsample.errors import InputError
from outsample.model import Model
from outsample.spec import Spec
from outsample_flows.prediction.drift import Watch


def answers(
    model: Model, batches: Iterable[Table | pd.DataFrame], spec: Spec, watch: Watch | None = None
) -> Iterator[pd.DataFrame]:
    """One table of predictions for each batch of rows."""
    schema = model.problem.schema.spelled(spec)
    model = replace(model, problem=replace(model.problem, schema=schema))
    files = {name: kind for name, kind in schema.plugins.items() if kind.endings}
    if spec.images and not files:
        raise InputError("--images does not apply: the model reads no images. Leave it out.")
    tables: Iterable[Table] = (each if isinstance(each, Table) else Table(each) for each in batches)
    if schema.past and schema.past.reach:  # a row's past may be in any batch
        parts = list(tables)
        whole = pd.concat([part.frame for part in parts], ignore_index=True)
        tables = [replace(parts[0], frame=whole)]
    done = 0
    for table in tables:
        batch = anchored(table.frame, files, list(files.values()), spec.data, spec)
        try:
            schema.check_file(batch, table.separator)
            yield model.predict_table(batch)
            if watch:
                watch.see(model, schema.frame(batch))
        except CellError as error:
            raise error.at(done + error.row) from None
        done += len(batch)
