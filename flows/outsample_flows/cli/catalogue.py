"""Describes the installed parts, and the triples that they make."""

from collections import defaultdict
from itertools import groupby
from typing import Any, TextIO

from rich.console import Console
from rich.table import Table

from outsample.api import Encoder, HypothesisClass, Loss, Offer, Optimizer, Part
from outsample.registry import KINDS, Registry
from outsample.training.triples import valid_triples


def catalogue(registry: Registry) -> dict[str, Any]:
    losses: list[Loss | None] = [*registry.all(Loss), None]
    triples = valid_triples(registry.all(HypothesisClass), losses, registry.all(Optimizer))
    order = [kind.kind for kind in KINDS]
    parts = [
        {
            "kind": entry.part.kind,
            "name": entry.part.name,
            "package": entry.package,
            "version": entry.version,
            "summary": entry.part.summary,
            "parameters": entry.part.model_dump(mode="json"),
            "install": entry.part.install_command,
            **_terms(entry.part, losses),
        }
        for entry in sorted(registry, key=lambda entry: order.index(entry.part.kind))
    ]
    roles = "hypothesis", "training_loss", "optimizer"
    return {
        "parts": parts,
        "triples": [dict(zip(roles, triple.names, strict=True)) for triple in triples],
        "skipped": registry.skipped,
    }


def _terms(part: Part, losses: list[Loss | None]) -> dict[str, list[str]]:
    if isinstance(part, HypothesisClass):
        offered = {offer for loss in losses for offer in part.offers(loss)}
        return {"offers": [offer for offer in Offer if offer in offered]}
    if isinstance(part, Optimizer):
        return {"needs": [part.needs]}
    if isinstance(part, Loss):
        offers = ["values", *(["gradients"] if part.differentiable else [])]
        return {"offers": offers, "needs": [f"a {part.outcome}"]}
    if isinstance(part, Encoder):
        return {"offers": list(part.representations), "needs": [f"{part.column_kind} columns"]}
    return {}


def show(listing: dict[str, Any], output: TextIO) -> None:
    console = Console(file=output, markup=False, highlight=False)
    if not console.is_terminal:
        console.width = 120
    for kind, parts in groupby(listing["parts"], key=lambda part: part["kind"]):
        table = _table(kind.capitalize(), "Package", "About")
        for part in parts:
            about = [part["summary"]]
            about += [
                f"{k.title()} {', '.join(part[k])}." for k in ("offers", "needs") if k in part
            ]
            about += [f"Not available until you run: {part['install']}"] if part["install"] else []
            table.add_row(part["name"], f"{part['package']} {part['version']}", " ".join(about))
        console.print(table, "")

    optimizers = defaultdict(list)
    for triple in listing["triples"]:
        optimizers[triple["hypothesis"], triple["training_loss"]].append(triple["optimizer"])
    losses = defaultdict(list)
    for (hypothesis, loss), names in optimizers.items():
        losses[hypothesis, ", ".join(names)].append(loss)
    table = _table("Valid triples", "Training losses", "Optimizers")
    for (hypothesis, joined), names in losses.items():
        table.add_row(hypothesis, ", ".join(names), joined)
    console.print(table)


def _table(first: str, *others: str) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column(first, style="bold", min_width=16, no_wrap=True)
    for heading in others:
        table.add_column(heading, overflow="fold")
    return table
