"""The fitted encoders of one table, and the representations that they make."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from outsample.api import Arrays, Encoder, Features
from outsample.dataset import Rows
from outsample.errors import InputError
from outsample.registry import Registry
from outsample.spec.section import PartName
from outsample.storable import require_plain
from outsample.table.schema import Schema

ROWS_TO_FIT = 200_000


def encoders_for(schema: Schema, registry: Registry, named: Sequence[PartName]) -> list[Encoder]:
    """Those that have columns to encode. Raises InputError if one that was `named` has none."""
    encoders = {encoder.name: encoder for encoder in registry.all(Encoder)}
    for encoder in (registry.get(Encoder, name) for name in named):
        if not schema.names(kind := encoder.column_kind):
            raise InputError(f'The encoder "{encoder.name}" needs a {kind} column. There is none.')
        encoder.prepare()
        encoders[encoder.name] = encoder
    return [each for each in encoders.values() if each.active and schema.names(each.column_kind)]


@dataclass(frozen=True)
class FittedEncoder:
    encoder: Encoder
    columns: list[str]
    state: Arrays


@dataclass(frozen=True)
class Encoding:
    encoders: tuple[FittedEncoder, ...]

    @staticmethod
    def fit(
        rows: Rows, schema: Schema, registry: Registry, named: Sequence[PartName] = ()
    ) -> "Encoding":
        inputs = rows.sample(ROWS_TO_FIT).inputs
        return Encoding(
            tuple(
                FittedEncoder(encoder, names, require_plain(encoder, encoder.fit(inputs[names])))
                for encoder in encoders_for(schema, registry, named)
                for names in [schema.names(encoder.column_kind)]
            )
        )

    def only(self, representations: Collection[str]) -> "Encoding":
        """Without the encoders that none of these representations use."""
        wanted = set(representations)
        return Encoding(tuple(e for e in self.encoders if wanted & set(e.encoder.representations)))

    def transform(
        self, inputs: pd.DataFrame, representations: Collection[str]
    ) -> dict[str, Features]:
        blocks: dict[str, list[Features]] = {name: [] for name in representations}
        for fitted in self.encoders:
            # By position, which for one row takes a third of the time.
            encoder = fitted.encoder
            columns = inputs.take(list(map(inputs.columns.get_loc, fitted.columns)), axis=1)
            for name in blocks.keys() & encoder.representations:
                blocks[name].append(encoder.transform(fitted.state, columns, name))
        for name, found in blocks.items():
            if not found:
                raise InputError(f'No encoder makes the representation "{name}" of these columns.')
        return {name: Features.joined(found) for name, found in blocks.items()}
