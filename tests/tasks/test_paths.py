"""Tours and hulls."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outsample import InputError, Spec
from outsample.api import Truth
from outsample.data.reading import read_table
from outsample_plugins.paths import decoding, geometry
from outsample_plugins.paths.exact_tours import shortest_tour
from outsample_plugins.paths.hull import Hull

# On a small grid, cities coincide and lie in lines.
GRIDS = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=3, max_size=8)
SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]]


def instances(sizes):
    random = np.random.default_rng(0)
    return pd.DataFrame({"points": [random.random((size, 2)).tolist() for size in sizes]})


def length(tour, points):
    return geometry.lengths(np.array([tour]), points[None])[0]


@given(GRIDS)
def test_the_solver_and_a_wide_beam_find_the_shortest_tour(cities):
    points = np.array(cities, float)
    every = np.array([(0, *rest) for rest in permutations(range(1, len(points)))])
    least, apart = geometry.lengths(every[:, None], points[None]).min(), geometry.distances(points)
    for tour in shortest_tour(points), decoding.beam(apart, apart, 1000):
        assert sorted(tour) == list(range(len(points)))
        assert length(tour, points) == pytest.approx(least)


@given(GRIDS, st.integers(0, 100))
def test_any_costs_decode_to_a_valid_tour(cities, seed):
    points = np.array(3 * cities, float)
    apart = geometry.distances(points)
    costs = np.random.default_rng(seed).random(apart.shape)
    tours = (
        decoding.greedy(costs),
        decoding.beam(costs, apart, 3),
        decoding.local_search(costs, apart, 3),
    )
    assert all(sorted(tour) == list(range(len(points))) for tour in tours)
    assert length(tours[2], points) <= length(tours[0], points) + 1e-9


def test_learned_edges_beat_distance_and_can_be_started_from(learn, tmp_path):
    def run(network, epochs, **more):
        network = f"edge_network:width=16,layers=3,decoder=greedy,{network}"
        return learn(
            table,
            task="tour",
            target="tour",
            hypothesis=network,
            optimizer=f"adamw:epochs={epochs}",
            **more,
        )

    table = instances([8, 10] * 320)
    table["tour"] = [
        decoding.beam(d, d, 50) for p in table["points"] for d in [geometry.distances(np.array(p))]
    ]
    plain, learned = run("guide=distance", 1, report=False), run("", 6)
    assert learned.test_loss < 0.6 * plain.test_loss < 0.2 * plain.baseline_loss
    assert len(learned.sides.train.folds) == 1
    assert "<h3>Tours</h3>" in learned.page
    larger = learned.model.predict_table(instances([3, 30]))
    assert [sorted(tour) for tour in larger["prediction"]] == [list(range(3)), list(range(30))]
    assert learned.model.predict_table(table[:0]).empty
    start = (tmp_path / "model").rename(tmp_path / "start")
    assert run(f"start={start}", "1,rate=1e-9", report=False).test_loss == learned.test_loss


def test_the_pointer_network_learns_hulls_of_any_size(learn):
    run = learn(instances([5, 6, 7, 8] * 250), task="hull", optimizer="adamw:epochs=15")
    assert run.metrics["exact"] > 0.7 > 0.1 > run.baseline_metrics["exact"]
    assert "<h3>Hulls</h3>" in run.page
    (hull,) = run.model.predict({"points": ["[[5, 5], [0, 1], [9, 0], [10, 9], [1, 10]]"]})
    assert hull == [1, 2, 3, 4]
    assert len(run.model.predict(instances([4] * 4100 + [40]))) == 4101


def test_a_hulls_measures_are_kept_apart():
    points = np.tile(np.array(SQUARE, float), (4, 1, 1))
    truth = Truth(
        values=np.tile([0.0, 1, 2, 3], (4, 1)), weights=np.ones(4), columns={"points": points}
    )
    said = np.array([[0.0, 1, 2, 3], [0, 1, 2, -1], [0, 2, 1, 3], [0, 1, -1, -1]])
    assert Hull().metrics(said, truth, None) == {"exact": 0.25, "overlap": 0.375, "invalid": 0.5}


@pytest.mark.parametrize(
    ("task", "points", "answer", "message"),
    [
        ("tour", "[[0, 0], [1, 1]]", None, "row 2 has the shape"),
        ("tour", "[[0, 0], [1], [2, 2]]", None, "lists of numbers, or of points, but row 2"),
        (
            "tour",
            str(SQUARE),
            "[1, 2, 3, 4]",
            "row 2 must list each of its cities once, counted from 0",
        ),
        ("hull", "[[0, 0], [1, 1], [2, 2]]", None, "row 2 lie on one line"),
        ("hull", str(SQUARE), "[3, 2, 1, 0]", "row 2 must list its vertices counter-clockwise"),
    ],
)
def test_a_bad_instance_is_named(learn, task, points, answer, message):
    table = pd.DataFrame({"points": [str(SQUARE), points]})
    table = table.assign(path=["[0, 1, 2, 3, 0]", answer]) if answer else table
    with pytest.raises(InputError, match=message):
        learn(table, task=task, target=answer and "path")


def test_tsplib_files(tmp_path, registry):
    text = "NAME : a\r\nDIMENSION: 3\r\nEDGE_WEIGHT_TYPE : EUC_2D\r\n"
    text += "NODE_COORD_SECTION\r\n 1 0 0\r\n2\t3e0 0\r\n3 0 4.5\r\nEOF"
    (path := tmp_path / "a.tsp").write_text(text, "utf-8-sig")
    (tmp_path / "a.opt.tour").write_text("DIMENSION : 3\nTOUR_SECTION\n1 3\n2\n-1\nEOF\n")
    table = read_table(tmp_path, Spec(), registry)
    assert table.frame.to_numpy().tolist() == [["a", [[0, 0], [3, 0], [0, 4.5]], [0, 2, 1]]]
    assert table.target == "tour"
    for wrong, message in [("EUC_2D", "distances of type 4"), (": 3", "DIMENSION")]:
        path.write_text(text.replace(wrong, ": 4" if ":" in wrong else "4"))
        with pytest.raises(InputError, match=message):
            read_table(path, Spec(), registry)
