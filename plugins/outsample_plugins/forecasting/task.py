"""The task of forecasting."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from outsample.api import (
    Array,
    Calibration,
    Cases,
    Chart,
    InputError,
    Loss,
    Queries,
    Reduction,
    Shape,
    Side,
    Start,
    Task,
    Truth,
    as_numbers,
    figure,
    nearest,
)
from outsample_plugins.forecasting import charts, losses
from outsample_plugins.forecasting.cutoffs import usual_end
from outsample_plugins.forecasting.future import needs_future, usual_future
from outsample_plugins.forecasting.layout import Layout
from outsample_plugins.forecasting.local import QUANTILE
from outsample_plugins.forecasting.panel import Panel, series_codes
from outsample_plugins.forecasting.queries import queries
from outsample_plugins.forecasting.starts import starts
from outsample_plugins.forecasting.training import (
    AGE,
    BACKTEST,
    LEFT,
    SERIES,
    kept_rows,
    prepared,
    training_rows,
)
from outsample_plugins.forecasting.uncertainty import READS, Uncertainty
from outsample_plugins.tasks import words
from outsample_plugins.tasks.regression import Regression

METRICS = ("mae", "coverage")
MOST_VALIDATED = 25_000  # rows
SPARSE = 0.1  # the share of zeros
SERIES_FOR_UNITS = 10  # with fewer, each origin of a series is a unit


class Forecasting(Task):
    """Predicts the next periods of one series or many. --horizon chooses it."""

    name = "forecasting"
    outcome = "number"
    default_loss = "mase"
    column_kinds = ("number", "boolean", "category", "history")
    spec_keys = ("horizon", "known", "holidays", "absent_is_zero", "lags", "windows")
    relative_to = ("level", "scale")
    sample = 4000

    layout: Layout = Layout()
    origins: tuple[int, int] = (1, 1)
    """How many the test has, and validation."""
    quantile: float | None = 0.5
    """That at which the loss is least. None for the mean."""
    few_seasons: bool = False
    floor: float | None = None
    uncertainty: Uncertainty | None = None

    @property
    def explainable(self) -> bool:
        return False

    def reduce(
        self, table: pd.DataFrame, settings: Mapping[str, Any], loss: Loss, seconds: float | None
    ) -> Reduction:
        done = prepared(table, settings, loss)
        rows, panel = training_rows(done, loss, seconds), done.panel
        columns = {**rows.columns, **self.known(rows.inputs)}
        truth = Truth(values=rows.values, weights=np.ones(len(rows.values)), columns=columns)
        quantile = _least_at(loss, truth.take(slice(None, None, 1 + len(truth) // 200)))
        if quantile not in (None, 0.5):
            truth = replace(truth, columns=columns | {QUANTILE: np.full(len(truth), quantile)})
        settled = {"layout": panel.layout, "origins": done.origins, "quantile": quantile}
        few_seasons = np.median(panel.ends) - done.held_back < 2 * panel.layout.season
        task = self.configured(settled | {"few_seasons": bool(few_seasons)})
        few = len(panel) < SERIES_FOR_UNITS
        notes, tested = [], done.origins[0]
        if settings["tested"]:
            last = "horizon" if tested == 1 else f"{tested} horizons"
            notes.append(f"The test is the last {last} of each series. Each step ahead is one row.")
        if isinstance(loss, losses.MASE):
            periods = f"{done.season} period{'s' * (done.season > 1)}"
            notes.append(f"MASE divides by a series' mean change over {periods}.")
        series, latest = columns[SERIES], panel.times(np.arange(len(panel)), panel.ends - 1)
        origins = panel.times(
            series, panel.ends[series] - 1 - columns[AGE] - columns["step"].astype(int)
        )
        ends = panel.firsts + panel.ends
        return Reduction(
            task=task,
            inputs=rows.inputs,
            truth=truth,
            units=columns[losses.WINDOW if few else SERIES],
            positions=rows.positions,
            table=panel.table,
            naive=rows.naive,
            history=kept_rows(panel),
            origins=as_numbers(origins),
            latest=float(as_numbers(latest).max()),
            series=int(np.count_nonzero(ends >= usual_end(ends) - panel.layout.horizon)),
            needs_future=needs_future(panel),
            notes=(*done.notes, *notes, *rows.notes),
        )

    def sides(self, truth: Truth, sealed: bool) -> Array:
        back, horizons = truth.columns[BACKTEST], truth.columns[LEFT] // self.layout.horizon
        tested, validated = self.origins[0] * sealed, self.origins[1]
        held_out = (back > tested) & (back <= tested + validated)
        held_out &= truth.columns[SERIES] % (1 + held_out.sum() // MOST_VALIDATED) == 0
        sides = horizons >= tested + validated, held_out, (back > 0) & (back <= tested)
        if not (sides[0].any() and held_out.any() and (sides[2].any() or not sealed)):
            raise InputError(
                "Too few periods have a value to train, to validate and to test. Bring a longer "
                "history, or give a shorter --horizon."
            )
        later = (horizons >= tested) & ~sides[0] & ~held_out
        kinds = Side.TRAIN, Side.VALIDATION, Side.DEVELOPMENT, Side.TEST
        return np.select([sides[0], held_out, later, sides[2]], kinds, Side.REFIT)

    def queries(
        self, history: pd.DataFrame, newer: pd.DataFrame | None, future: pd.DataFrame | None
    ) -> Queries:
        return queries(self.layout, history, newer, future)

    def covering(self, coverage: float) -> Self:
        assert self.uncertainty
        changed = self.uncertainty.model_copy(update={"coverage": coverage})
        return self.configured({"uncertainty": changed})

    def totals(
        self, answers: pd.DataFrame, asked: Queries, by: Sequence[str]
    ) -> tuple[pd.DataFrame, Sequence[str]]:
        assert self.uncertainty
        offered = asked.groups.assign(**asked.keys)
        for name in by:
            if name not in offered:
                raise InputError(
                    "Totals are by the series, the time or a column that is constant for each "
                    f'series, and "{name}" is none. {nearest(name, offered)}'
                )
        horizon, doubts = self.layout.horizon, []
        periods = self.layout.frequency.periods(offered[self.layout.time].to_numpy())
        first = usual_end(firsts := periods[::horizon])
        if (others := np.count_nonzero(firsts != first)) and not set(self.layout.series) <= set(by):
            inside = (periods >= first) & (periods < first + horizon)
            offered, answers = offered[inside], answers[inside]
            doubts.append(
                "Series that end at another time than the rest, so that the totals lack some or "
                f"all of their periods: {others:,}."
            )
        grouped = offered.groupby(
            list(by) or np.zeros(len(offered)), observed=True, dropna=False, sort=False
        )
        groups, series = grouped.ngroup().to_numpy(), series_codes(offered, self.layout.series)
        mean, half = (
            np.bincount(groups, answers["mean"]),
            self.uncertainty.half_widths(answers, groups, series),
        )
        keys = (
            offered[list(by)].iloc[np.unique(groups, return_index=True)[1]].reset_index(drop=True)
        )
        return keys.assign(mean=mean, lower=self._floored(mean - half), upper=mean + half), doubts

    def starts(self, shape: Shape) -> Mapping[str, Sequence[Start]]:
        # Before the backtests, learners may have had too few seasons to learn one from. Repeating
        # it then seems better than it is, beside the refits that ship.
        return starts(shape) | ({"seasonal_naive": []} if self.few_seasons else {})

    def surrogates(self, loss: Loss) -> Sequence[Loss]:
        if self.quantile is None:
            return [losses.MSSE()]
        return [losses.MASE() if self.quantile == 0.5 else losses.ScaledQuantile(q=self.quantile)]

    def examples(self, loss: Loss) -> Sequence[tuple[pd.DataFrame, pd.Series]]:
        days = pd.DataFrame(
            {
                "day": np.tile(pd.date_range("2020", periods=45), 2),
                "shop": np.repeat(["a", "b"], 45),
            }
        )
        noise = np.random.default_rng(0).normal(size=90)
        return [(days, pd.Series(10 + 2 * (np.arange(90) % 45 % 7) + noise, name="units"))]

    def example_settings(self) -> dict[str, Any]:
        return {"time": "day", "series": "shop", "horizon": 2}

    def known(self, inputs: pd.DataFrame) -> Mapping[str, Array]:
        return {name: inputs[name].to_numpy() for name in READS}

    def encode(self, target: pd.Series) -> Array:
        return Regression().encode(target)

    def baseline(self, truth: Truth, loss: Loss | None) -> Array:
        return Regression().baseline(truth.take(slice(None, None, 1 + len(truth) // 5000)), loss)

    def naive(self, learned_from: Truth, past: Array, now: Array, loss: Loss) -> Array:
        return now[:, None]

    def with_bounds(self, truth: Truth) -> Self:
        return self.configured({"floor": 0.0 if truth.values.min() >= 0 else None})

    def calibrate(self, predictions: Array, truth: Truth, loss: Loss) -> Calibration:
        """The median of sparse counts is zero, which a learner only comes near."""
        sparse = (truth.values == 0).mean() > SPARSE and not (truth.values % 1).any()
        if self.quantile is None or not sparse:
            return {}
        tried = [{"zero_below": size} for size in (0.0, 0.5, 0.25, 0.75)]
        return min(tried, key=lambda each: float(loss.risk(self.adjust(predictions, each), truth)))

    def adjust(self, predictions: Array, calibration: Calibration) -> Array:
        small = np.abs(predictions) < calibration.get("zero_below", 0.0)
        return self._floored(np.where(small, 0.0, predictions))

    def _floored(self, values: Array) -> Array:
        return values if self.floor is None else np.maximum(values, self.floor)

    def with_intervals(self, predictions: Array, truth: Truth, coverage: float) -> Self:
        made = Uncertainty.of(
            predictions[:, 0], truth, coverage, self.layout.horizon, self.quantile
        )
        return self.configured({"uncertainty": made})

    def answers(self, predictions: Array, loss: Loss, cases: Cases) -> dict[str, Array]:
        said = predictions[:, 0]
        if self.uncertainty is None:
            return {"prediction": said}
        around = map(self._floored, self.uncertainty.around(said, cases.columns))
        return {"prediction": said, **dict(zip(("mean", "lower", "upper"), around, strict=True))}

    def row_metrics(self, predictions: Array, truth: Truth, loss: Loss) -> dict[str, Array]:
        answers, actual = self.answers(predictions, loss, truth), truth.values[:, 0]
        metrics = {"mean_actual": actual, "mae": np.abs(answers["prediction"] - actual)}
        if self.uncertainty:
            metrics["calibration"] = answers["mean"] - actual
            metrics["coverage"] = (actual >= answers["lower"]) & (actual <= answers["upper"])
        return metrics

    def metrics(self, predictions: Array, truth: Truth, loss: Loss) -> dict[str, float]:
        rows = self.row_metrics(predictions, truth, loss)
        metrics = {name: float(rows[name].mean()) for name in rows if name in METRICS}
        metrics["rmse"] = float(np.sqrt(np.mean((predictions - truth.values) ** 2)))
        return metrics | {"wape": float(losses.WAPE().risk(predictions, truth))}

    def headline(
        self, loss: Loss, metrics: dict[str, float], baseline: dict[str, float], trivial: str
    ) -> str:
        return (
            f"Up to {self.layout.horizon} periods ahead, the forecasts were off by "
            f"{figure(metrics['mae'])} on average. {words.opening(trivial)} is off by "
            f"{figure(baseline['mae'])}."
        )

    def charts(self, predictions: Array, truth: Truth, loss: Loss) -> list[Chart]:
        return [charts.by_step(predictions, truth, loss)]

    def history_charts(
        self,
        history: pd.DataFrame,
        predictions: Array,
        truth: Truth,
        loss: Loss,
        predict: Callable[[pd.DataFrame], Array],
    ) -> list[Chart]:
        assert self.uncertainty
        codes = series_codes(history, self.layout.series)
        tested, own = np.unique(truth.columns[SERIES], return_inverse=True)
        history = history[np.isin(codes, tested, kind="table")].reset_index(drop=True)
        truth = replace(truth, columns={**truth.columns, SERIES: own})
        panel = Panel.of(history, self.layout)
        assumed = usual_future(panel) if needs_future(panel) else None
        inputs = self.queries(history, None, assumed).inputs
        cases = replace(self.cases, columns=self.known(inputs))
        series, step = np.divmod(np.arange(len(inputs)), self.layout.horizon)
        ahead = pd.DataFrame(self.answers(predict(inputs), loss, cases))
        ahead = ahead.assign(**{SERIES: series, "step": step + 1})
        each = (
            loss.values(predictions, truth)
            if loss.per_row
            else np.abs(predictions - truth.values)[:, 0]
        )
        said = self.answers(predictions, loss, truth)
        return charts.series_charts(
            panel, truth, said, each, ahead, self.uncertainty, codes.max() + 1
        )


def _least_at(loss: Loss, truth: Truth) -> float | None:
    """From what it charges for too much and for too little, and for twice that."""
    sizes = 0.2 * (np.abs(truth.values) + truth.columns["scale"][:, None])
    truth = replace(truth, values=truth.values + 5 * sizes)  # so that no guess is below zero
    exact = float(loss.risk(truth.values, truth))
    above, below, twice = (
        float(loss.risk(truth.values + n * sizes, truth)) - exact for n in (1, -1, 2)
    )
    quantile = round(below / (above + below), 3) if above > 0 < below else 0.5
    if abs(quantile - 0.5) < 0.06 and (twice > 3 * above or isinstance(loss, losses.RMSSE)):
        return None
    return 0.5 if abs(quantile - 0.5) < 0.01 else float(np.clip(quantile, 0.01, 0.99))
