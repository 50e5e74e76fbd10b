"""The fitted encoders of one table, and the representations that they make."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from outsample.api import Array, Arrays, ColumnKind, Encoder, Features
from outsample.data.dataset import Rows
from outsample.data.schema import Schema
from outsample.errors import InputError
from outsample.registry import Registry
from outsample.spec.section import PartName
from outsample.storable import require_plain

ROWS_TO_FIT = 200_000
STANDS_IN = {"standard": "scaled", "all_codes": "codes"}


def encoders_for(schema: Schema, registry: Registry, named: Sequence[PartName]) -> list[Encoder]:
    """Those that have columns to encode. Raises InputError if one that was `named` has none."""
    encoders = {encoder.name: encoder for encoder in registry.all(Encoder)}
    chosen = [registry.get(Encoder, name) for name in named]
    for encoder in chosen:
        if any(other.name == encoder.name and other != encoder for other in chosen):
            raise InputError(f'The encoder "{encoder.name}" is set up twice. Give it once.')
        if not schema.names(kind := encoder.column_kind):
            raise InputError(f'The encoder "{encoder.name}" needs a {kind} column. There is none.')
        encoder.prepare()
        encoders[encoder.name] = encoder
    return [each for each in encoders.values() if each.active and schema.names(each.column_kind)]


def encodable_kinds(registry: Registry) -> list[ColumnKind]:
    """The kinds that have an encoder here. Installed plugins come first, and so may take over."""
    encoded = {encoder.column_kind for encoder in registry.all(Encoder)}
    return [kind for kind in reversed(registry.all(ColumnKind)) if kind.name in encoded]


def column_widths(schema: Schema, registry: Registry) -> dict[str, int]:
    """For `Shape.widths`."""
    widest_last = sorted(encoders_for(schema, registry, ()), key=lambda encoder: encoder.width)
    return {encoder.column_kind: encoder.width for encoder in widest_last}


@dataclass(frozen=True)
class FittedEncoder:
    encoder: Encoder
    columns: list[str]
    state: Arrays

    def offers(self, representation: str) -> list[str]:
        """What it makes for that representation, or for each of several joined by a plus sign."""
        own, alike = self.encoder.representations, self.encoder.alike
        names = [n if n in own else STANDS_IN.get(n) for n in representation.split("+")]
        return [alike[0] if name in alike else name for name in own if name in names]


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
        return Encoding(tuple(e for e in self.encoders if any(map(e.offers, representations))))

    def unseen(self, parsed: Mapping[str, Array]) -> dict[str, int]:
        """How many rows hold a value that training lacked, for each column that has any."""
        counts: dict[str, int] = {}
        for fitted in self.encoders:
            counts |= fitted.encoder.unseen(fitted.state, {n: parsed[n] for n in fitted.columns})
        return {name: rows for name, rows in counts.items() if rows}

    def transform(
        self, inputs: pd.DataFrame, representations: Collection[str]
    ) -> dict[str, Features]:
        blocks: dict[str, list[Features]] = {name: [] for name in representations}
        for fitted in self.encoders:
            # By position, which for one row takes a third of the time.
            columns = inputs.take(list(map(inputs.columns.get_loc, fitted.columns)), axis=1)
            made: dict[str, Features] = {}
            for name, found in blocks.items():
                for offer in fitted.offers(name):
                    if offer not in made:
                        made[offer] = fitted.encoder.transform(fitted.state, columns, offer)
                    found.append(made[offer])
        for name, found in blocks.items():
            if not found:
                raise InputError(f'No encoder makes the representation "{name}" of these columns.')
        return {name: Features.joined(found) for name, found in blocks.items()}
