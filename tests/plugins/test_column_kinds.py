"""A stranger adds a kind of column, from the manual's example."""

import re
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

from outsample import AutoRegressor, InputError, Spec, load_model
from outsample.registry import Registry
from outsample.stages.load import load
from outsample.testing import check_part, parts_of, violations

IN_FILES = """
ColourKind.endings = (".rgb",)
ColourKind.open = lambda self, path: self.parse(path.read_text())
"""


@pytest.fixture
def example(root):
    page = (root / "docs" / "reference" / "plugins.md").read_text(encoding="utf-8")
    return re.search(r"## A kind of column.*?```python\n(.*?)```", page, re.S)[1]


@pytest.fixture
def paints():
    channels = np.random.default_rng(0).integers(256, size=(120, 3))
    written = ["#" + bytes(each.tolist()).hex() for each in channels]
    return pd.DataFrame({"paint": written, "light": channels @ [0.3, 0.6, 0.1]})


def test_it_is_checked_learned_stored_and_loaded(install, example, paints, tmp_path):
    site = install(example)
    for part in parts_of("stranger"):
        check_part(part)
    X, y = paints[["paint"]], paints["light"]
    AutoRegressor(hypothesis="linear", trials=1, workers=1).fit(X, y).model_.save(tmp_path / "m")
    model = load_model(tmp_path / "m")
    answers = model.predict(pd.DataFrame({"paint": ["#C8C8C8", " #202020", None]}))
    assert answers == pytest.approx([200, 32, 128], abs=8)
    with pytest.raises(InputError, match='"paint" must hold colours, but row 2 has "red"'):
        model.predict(pd.DataFrame({"paint": ["#000000", "red"]}))

    shutil.rmtree(site)
    sys.path.remove(str(site))
    with pytest.raises(InputError, match=r'column kind "colour"\. Install the package stranger'):
        load_model(tmp_path / "m")


def test_its_files_are_found_beside_the_table_and_refused_to_a_client(
    install, example, paints, tmp_path
):
    install(example + IN_FILES)
    for row, colour in enumerate(paints["paint"]):
        (tmp_path / f"{row}.rgb").write_text(colour)
    paints.assign(paint=[f"{row}.rgb" for row in paints.index]).to_csv(
        tmp_path / "t.csv", index=False
    )
    dataset = load(Spec(data=tmp_path / "t.csv", target="light"), Registry())
    assert [item.written for item in dataset.rows.inputs["paint"]] == paints["paint"].tolist()

    schema = dataset.problem.schema
    schema.refuse_paths({"paint": ["#000000", "", None]})
    for cell in (str(tmp_path / "0.rgb"), "t.csv", 7):
        with pytest.raises(InputError, match="not as a path"):
            schema.refuse_paths({"paint": ["#000000", cell]})


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        ("ColourKind.recognizes = lambda self, cell: True", "recognition"),
        ("ColourKind.parse = lambda self, cell: Colour(0)", "round trip"),
        ("ColourKind.invent = lambda self, known, random: Colour(1)", "invention"),
        ("ColourKind.endings = ('.rgb',)", "declarations"),
    ],
)
def test_a_faulty_one_fails_its_check(install, example, fault, check):
    install(f"{example}\n{fault}")
    (kind,) = (part for part in parts_of("stranger") if part.name == "colour")
    assert any(found.startswith(check) for found in violations(kind))
