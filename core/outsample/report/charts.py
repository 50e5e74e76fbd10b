"""The report's charts that every task shares. Each function gives none where it has no data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from outsample.api import Assessment, Chart, ColumnKind, Evidence, Grid, Marks, Panel
from outsample.data.dataset import ProblemSpec, Rows
from outsample.errors import figure
from outsample.statistics.misses import row_misses
from outsample.training.trials import TrialRecord

if TYPE_CHECKING:
    from outsample.report.tables import Spelled
    from outsample.stages.evaluate.curves import Curve
    from outsample.stages.evaluate.effects import Effect

MOST_BARS = 15
MOST_GROUPS = 200
MOST_TRIALS = 1000
PERIODS = 40
PICTURES = 12
MOST_CURVES = 4
ROLES = ("model family", "training loss", "optimizer")


def _two_losses(curve: Curve) -> list[Marks]:
    at = [point.at for point in curve.points]
    return [
        Marks("line", at, [point.held_out_loss for point in curve.points], "held-out rows"),
        Marks("line", at, [point.train_loss for point in curve.points], "training rows"),
    ]


def complexity(curve: Curve, loss: str) -> Chart:
    """Points are evenly spaced, from the simplest, so that the slider's steps are too."""
    names = [f"{point.at:g}" for point in curve.points]
    marks = [Marks("line", names, line.y, line.label) for line in _two_losses(curve)]
    caption = (
        f"Each point is a real fit of {curve.hypothesis} on {curve.rows:,} training rows. More "
        "complexity fits the training rows better; past some point, that stops helping on new ones."
    )
    return Chart("Complexity", caption, f"{curve.parameter} (simple to complex)", loss, marks)


def learning(curve: Curve | None, loss: str) -> list[Chart]:
    if curve is None:
        return []
    caption = (
        f"{curve.hypothesis}, trained on more and more rows. If the held-out loss is still falling "
        "at the right, more rows would help."
    )
    return [Chart("Learning curve", caption, "training rows", loss, _two_losses(curve), log_x=True)]


def trials(
    records: Sequence[TrialRecord], weights: Mapping[int, float], evidence: Evidence
) -> list[Chart]:
    table = pd.DataFrame(
        [
            (
                *trial.config.triple.names,
                trial.train_loss,
                trial.validation_loss,
                trial.ended,
                state,
            )
            for trial in records
            if trial.validation_loss is not None
            and (trial.number in weights or trial.number % (1 + len(records) // MOST_TRIALS) == 0)
            for state in ["in the model" if trial.number in weights else trial.state]
        ],
        columns=[*ROLES, "train", "validation", "ended", "state"],
    ).sort_values("ended")
    if len(table) < 2:
        return []
    # A pruned trial ran on the first fold alone, which may be easier or harder than the rest.
    validation, first = evidence.validation, slice(len(evidence.first_fold[1]))
    whole, part = (
        validation.losses.mean,
        float(evidence.loss.risk(validation.predictions[first], validation.truth.take(first))),
    )
    pruned = table["state"] == "pruned"
    table.loc[pruned, "validation"] += whole - part
    if min(whole, part) >= 0:
        table["validation"] = table["validation"].clip(lower=0)
    # One diverged trial would squeeze all the others into a corner.
    best, baseline = table["validation"].min(), evidence.validation.baseline.mean
    edge = max(baseline + 0.2 * abs(baseline), best + 0.5 * abs(best))
    clipped = " Far worse trials are drawn at the edge." * bool(table["validation"].max() > edge)
    table[["train", "validation"]] = table[["train", "validation"]].clip(upper=edge)
    loss, complete = evidence.loss.name, table[~pruned]

    def points(x: str, y: str) -> list[Marks]:
        states = ("complete", "in the model", "pruned")
        return [
            Marks("points", rows[x], rows[y], s)
            for s in states
            for rows in [table[table["state"] == s]]
        ]

    span = [best, table["validation"].max()]
    charts = [
        Chart(
            "Training against validation",
            "Each point is a trial. The further left of the dashed line, the more it overfits. A "
            f"pruned trial ran one fold, and is moved by how that fold differs.{clipped}",
            f"training {loss}",
            f"validation {loss}",
            [Marks("guide", span, span), *points("train", "validation")],
        ),
        Chart(
            "Loss over search time",
            "The line is the best single trial so far. If it is still falling at the right, a "
            "larger budget would help.",
            "seconds",
            f"validation {loss}",
            [
                Marks("steps", complete["ended"], complete["validation"].cummin()),
                *points("ended", "validation"),
            ],
        ),
    ]
    for role in ROLES:
        order = table.groupby(role)["validation"].min().sort_values(ascending=False).index
        caption = f"Every trial by its {role}, the best at the top. Further left is better."
        marks = [Marks("points", np.full(len(order), np.nan), order), *points("validation", role)]
        charts.append(Chart(f"By {role}", caption, f"validation {loss}", "", marks))
    return charts


def worst_mistakes(test: Rows, evidence: Assessment, problem: ProblemSpec) -> list[Chart]:
    loss, truth, predictions = evidence.shipped_loss, test.truth, evidence.test.predictions
    kinds = problem.schema.plugins
    if not (
        names := [
            n for n in kinds if n in test.inputs and kinds[n].overrides(ColumnKind, "thumbnail")
        ]
    ):
        return []
    cells, kind = test.inputs[names[0]], kinds[names[0]]
    misses = row_misses(loss, predictions, truth)
    said = problem.task.answers(predictions, loss, truth)["prediction"]
    right = (
        np.take(truth.labels, truth.values.argmax(axis=1)) if truth.labels else truth.values[:, 0]
    )
    show = str if truth.labels else figure
    worst = [row for row in np.argsort(-misses) if cells[row]][:PICTURES]
    panels = [
        Panel(f"{show(right[r])}\nsaid {show(said[r])}", kind.thumbnail(cells[r], 64))
        for r in worst
    ]
    caption = (
        f"The test {kind.holds} with the largest losses: the true answer, and under it the model's."
    )
    return [Chart("Worst mistakes", caption, panels=panels)]


def importance(rises: Mapping[str, float], loss: str) -> list[Chart]:
    if not rises:
        return []
    largest = pd.Series(rises).sort_values().tail(MOST_BARS)
    caption = (
        "How much the loss rises when one column is shuffled. Columns that say the same thing "
        "share their credit."
    )
    if len(rises) > MOST_BARS:
        caption += f" These are the top {MOST_BARS} of {len(rises)}."
    marks = [Marks("bars", largest.to_numpy(), largest.index)]
    return [Chart("Permutation importance", caption, f"rise in {loss}", "", marks)]


def effects(found: Sequence[Effect], evidence: Assessment, spelled: Spelled) -> list[Chart]:
    truth, charts = evidence.test.truth, []
    outputs = np.argsort(-truth.values.sum(axis=0), kind="stable")[:MOST_CURVES]
    outputs = np.array([truth.focus]) if len(truth.labels) == 2 else outputs
    names = [str(truth.labels[at]) if truth.labels else "" for at in outputs]
    measure = "mean probability" if truth.labels else "mean prediction"
    for effect in found:
        values, means = effect.values, effect.means[:, outputs].T
        if evidence.kinds.get(effect.column) == "boolean":
            values = np.array(["false", "true"], object)
        elif values.dtype == object:
            values = np.array(spelled(effect.column, values), object)
        direction = evidence.constraints.get(effect.column)
        of = f' of "{names[0]}"' * (len(truth.labels) == 2)
        caption = f"The {measure}{of}, with every row given each value."
        caption += f" It is constrained to be {direction}." * bool(direction)
        if values.dtype != object:
            marks = [
                Marks("line", values, line, name * (len(names) > 1))
                for line, name in zip(means, names, strict=True)
            ]
            charts.append(Chart(effect.column, caption, "", measure, marks))
        elif len(names) > 1:
            grid = Grid(means.T, list(values), names)
            charts.append(Chart(effect.column, caption, "class", "", grid=grid))
        else:
            order = np.argsort(means[0])
            marks = [Marks("bars", means[0, order], values[order])]
            charts.append(Chart(effect.column, caption, measure, "", marks))
    return charts


def over_time(evidence: Evidence) -> list[Chart]:
    if (times := evidence.test.roles.get("time")) is None:
        return []
    starts, losses = evidence.over_time(PERIODS)
    border = np.repeat(times.to_numpy().min(), 2)
    marks = [Marks("line", starts, losses), Marks("guide", border, [losses.min(), losses.max()])]
    caption = "Held-out loss in each period: validation rows, then from the dashed line test rows."
    return [Chart("Loss over time", caption, str(times.name), evidence.loss.name, marks)]


def by_group(evidence: Assessment) -> list[Chart]:
    test = evidence.test
    if (names := test.roles.get("group", test.roles.get("series"))) is None:
        return []
    members = names.groupby(names, observed=True).indices
    largest = sorted(members, key=lambda name: -len(members[name]))[:MOST_GROUPS]
    losses = {
        str(name): float(evidence.shipped_loss.risk(test.predictions[rows], test.truth.take(rows)))
        for name in largest
        for rows in [members[name]]
    }
    worst = pd.Series(losses, dtype=float).sort_values().tail(MOST_BARS)
    caption = f'Test loss for each "{names.name}". The dashed line is the loss on all test rows.'
    if len(members) > MOST_BARS:
        caption += f" These are the worst {MOST_BARS} of the {len(losses)} with most rows."
    overall = Marks("guide", [test.losses.mean] * 2, [-0.5, len(worst) - 0.5])
    marks = [Marks("bars", worst.to_numpy(), worst.index), overall]
    return [Chart("Loss by group", caption, evidence.loss.name, "", marks)]
