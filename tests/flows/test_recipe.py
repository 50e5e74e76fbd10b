"""Recipes stored by every earlier release must still build their model."""

import numpy as np

from outsample import pipeline
from outsample.spec import Spec
from outsample_flows.runs.recipe import Recipe


def test_a_recipe_of_format_1_builds_the_model_that_it_did(root, registry):
    fixture = root / "tests" / "fixtures" / "recipe_1"
    spec = Spec(data=str(root / "examples" / "penguins.csv"), target="body_mass_g", workers=0)
    prepared = pipeline.prepare(spec, registry)
    recipe = Recipe.model_validate_json((fixture / "recipe.json").read_text())
    predictions = recipe.build(prepared, registry).predictions(prepared.split.test.inputs)
    assert np.allclose(predictions[:, 0], np.loadtxt(fixture / "expected.txt"), rtol=1e-4)
