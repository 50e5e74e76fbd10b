"""The report's pictures of a clustering."""

import numpy as np
import pandas as pd

from outsample.api import Array, Chart, Grid, Marks, figure

PLOTTED_ROWS = 1500
MOST_COLUMNS = 7
TRAITS = 3
NOTABLE = 0.4  # standard deviations


def scatter(table: pd.DataFrame, cluster: Array) -> Chart:
    some = slice(None, None, 1 + len(table) // PLOTTED_ROWS)
    table, cluster = table[some], cluster[some]
    names, points = [*table, ""][:2], np.c_[table, np.random.default_rng(0).random(len(table))]
    caption = "Each point is a test row, coloured by its cluster."
    if table.shape[1] > 2:
        standard = _standard(table).fillna(0).to_numpy()
        points = standard @ np.linalg.svd(standard, full_matrices=False)[2][:2].T
        names = ["first principal component", "second principal component"]
        caption += " Clusters that overlap here may be apart in another direction."
    marks = [
        Marks("points", points[cluster == k, 0], points[cluster == k, 1], str(k))
        for k in np.unique(cluster)
    ]
    return Chart("Clusters", caption, names[0], names[1], marks)


def portraits(table: pd.DataFrame, cluster: Array) -> Chart:
    means, unusual = (
        table.groupby(cluster).mean(),
        _standard(table).groupby(cluster).mean().fillna(0),
    )
    sentences = ["Each cluster's mean, in standard deviations from that of all test rows."]
    for k, row in unusual.iterrows():
        traits = [
            f"{'high' if row[name] > 0 else 'low'} {name} ({figure(means.at[k, name])})"
            for name in row.abs().nlargest(TRAITS).index
            if abs(row[name]) >= NOTABLE
        ]
        share = np.mean(cluster == k)
        sentences.append(
            f"Cluster {k}, {share:.0%} of rows: {', '.join(traits) or 'near the mean'}."
        )
    shown = unusual[unusual.std(ddof=0).nlargest(MOST_COLUMNS).index]
    grid = Grid(
        shown.to_numpy().round(1) + 0.0, list(map(str, shown.index)), list(shown), signed=True
    )
    return Chart("What sets each apart", " ".join(sentences), "", "cluster", grid=grid)


def _standard(table: pd.DataFrame) -> pd.DataFrame:
    return (table - table.mean()) / table.std().replace(0, 1)
