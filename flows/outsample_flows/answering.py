"""Predicts for a table that comes in batches."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from outsample.model import Model
from outsample.spec import Spec
from outsample.table.cells import CellError
from outsample.table.items import anchored
from outsample_flows.watching import Watch


def answers(
    model: Model, batches: Iterable[pd.DataFrame], spec: Spec, watch: Watch | None = None
) -> Iterator[pd.DataFrame]:
    """One table of predictions for each batch of rows."""
    schema = model.question.schema.spelled(spec)
    model = replace(model, question=replace(model.question, schema=schema))
    if schema.past and schema.past.reach:  # a row's past may be in any batch
        batches = [pd.concat(batches, ignore_index=True)]
    done = 0
    for batch in batches:
        batch = anchored(batch, schema.names("image"), spec.data, spec)
        try:
            yield model.predict_table(batch)
            if watch:
                watch.see(model, schema.frame(batch))
        except CellError as error:
            raise error.at(done + error.row) from None
        done += len(batch)
