"""The report's pictures of a forecaster."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from outsample.api import Array, Chart, Loss, Marks, Truth, listed
from outsample_plugins.forecasting.future import needs_future
from outsample_plugins.forecasting.panel import Panel
from outsample_plugins.forecasting.training import AGE, BACKTEST, SERIES
from outsample_plugins.forecasting.uncertainty import Uncertainty

MOST_STEPS = 60
HORIZONS_SHOWN, TESTS_SHOWN = 4, 2


def by_step(predictions: Array, truth: Truth, loss: Loss) -> Chart:
    steps = truth.columns["step"]
    width = np.ceil(steps.max() / MOST_STEPS)
    groups = pd.Series(steps).groupby(np.ceil(steps / width) * width).indices
    losses = [float(loss.risk(predictions[rows], truth.take(rows))) for rows in groups.values()]
    caption = "The test loss at each step after the origin."
    return Chart(
        "Loss by step ahead",
        caption,
        "steps ahead",
        loss.name,
        [Marks("line", list(groups), losses)],
    )


def series_charts(
    panel: Panel,
    test: Truth,
    said: Mapping[str, Array],
    losses: Array,
    forecast: pd.DataFrame,
    uncertainty: Uncertainty,
    count: int,
) -> list[Chart]:
    """The `panel` has the backtested ones of `count` series.

    `said` has the answers for the test's rows, and `forecast` a code for its SERIES.
    """
    layout, assumed = panel.layout, needs_future(panel)
    shown = min(int(panel.ends.max()), HORIZONS_SHOWN * layout.horizon)
    behind = panel.behind(panel.values, np.arange(len(panel)), panel.ends, shown)
    tested = pd.DataFrame({**said, SERIES: test.columns[SERIES], "step": -test.columns[AGE]})
    tested = tested[test.columns[BACKTEST] <= TESTS_SHOWN]
    each = pd.Series(losses).groupby(test.columns[SERIES]).mean()
    largest = each.index[np.argmax(np.nansum(np.abs(behind[each.index]), axis=1))]
    moving = each[
        np.nan_to_num(np.nanmax(behind[each.index], 1) - np.nanmin(behind[each.index], 1)) > 0
    ]
    best, worst = (moving.idxmin(), each.idxmax()) if len(moving) else (largest, largest)

    def chart(title: str, series: Array, caption: str) -> Chart:
        def times(steps: Array) -> Array:
            return panel.times(np.full(len(steps), series[0]), panel.ends[series[0]] - 1 + steps)

        def marks(rows: pd.DataFrame, label: str) -> list[Marks]:
            rows = rows[rows[SERIES].isin(series)]
            sums = rows.groupby("step")[["prediction", "mean", "lower", "upper"]].sum()
            if len(series) > 1:
                half = uncertainty.half_widths(
                    rows, rows["step"].to_numpy(), rows[SERIES].to_numpy()
                )
                sums = sums.assign(
                    prediction=(mean := sums["mean"]), lower=mean - half, upper=mean + half
                )
            when = times(sums.index.to_numpy())
            band = Marks("band", when, sums[["lower", "upper"]].to_numpy(), label)
            return [band, Marks("line", when, sums["prediction"].to_numpy(), label)] * bool(
                len(sums)
            )

        past = pd.DataFrame(behind[series]).sum(min_count=1).to_numpy()
        drawn = [*marks(forecast, "forecast"), *marks(tested, "backtest")]
        drawn.append(Marks("line", times(-np.arange(shown)), past, "history"))
        caption += f" The bands are {uncertainty.coverage:.0%} intervals."
        if assumed:
            caption += f" This forecast assumes the usual {listed(layout.known)}."
        return Chart(title, caption, layout.time, layout.target, drawn)

    if count == 1:
        return [chart("The series", np.array([0]), "Its latest periods, and what was forecast.")]
    lasts = (panel.firsts + panel.ends)[each.index]
    together = each.index[lasts == pd.Series(lasts).mode().iloc[-1]].to_numpy()
    which = f"all {count:,}" if len(together) == count else f"{len(together):,} of the {count:,}"
    charts = [
        chart(
            "The total",
            together,
            f"The sum of {which} series, with the sums of their means.",
        )
    ]
    for word, series in (("largest", largest), ("best", best), ("worst", worst)):
        caption = f"{panel.name(series)}. Its test loss is {each[series]:.3g}."
        charts.append(chart(f"The {word} series", np.array([series]), caption))
    return charts
