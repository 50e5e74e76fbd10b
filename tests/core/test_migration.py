"""Parameters that were renamed: stored records follow, and users are told."""

import pickle

import numpy as np
import pytest

from outsample import InputError
from outsample.api import HypothesisClass, Optimizer, Parametric
from outsample.migration import migrated, migrated_spec, unpickled_state
from outsample.registry import Registry


def former_names(part):
    return [name for base in type(part).__mro__ for name in vars(base).get("renamed", ())]


@pytest.mark.parametrize("part", [e.part for e in Registry() if former_names(e.part)], ids=str)
def test_each_former_name_is_refused_with_the_new_one_and_migrates_to_it(part, registry):
    for old in former_names(part):
        new = part.name_now(old)
        value = dict(part)[new]
        with pytest.raises(InputError, match=f'"{old}" is now "{new}"'):
            part.configured({old: value})
        stored = migrated(type(part), {"name": part.name, old: value}, registry)
        assert stored == {"name": part.name, new: value}


def test_a_spec_keeps_its_notation_and_what_is_current_or_unknown(registry):
    stored = {
        "hypothesis": ["lightgbm:rate=0.5, leaves=4,pairs=0", "absent:rate=1", "knn"],
        "optimizer": [{"name": "adamw", "rate": 0.1, "decay": 0}],
        "loss": "cost:fn=10,fp=1",
        "labeler": None,
    }
    current = stored | {
        "hypothesis": ["lightgbm:learning_rate=0.5, num_leaves=4,pairs=0", "absent:rate=1", "knn"],
        "optimizer": [{"name": "adamw", "rate": 0.1, "weight_decay": 0}],
    }
    assert migrated_spec(stored, registry) == current == migrated_spec(current, registry)


def test_the_names_that_the_manual_and_the_plugin_api_show_stay(registry):
    registry.get(Optimizer, "adamw:rate=0.1,epochs=3,batch=8")
    registry.get(HypothesisClass, "network:hidden=10,layers=1")
    assert "penalty" in Parametric.model_fields
    assert registry.get(HypothesisClass, "linear:alpha=5").penalty == 5


@pytest.mark.parametrize("release", ["0_3_0", "0_4_0"])
def test_the_fold_models_in_an_earlier_releases_journal_load(root, registry, release):
    folder = root / "tests" / "fixtures" / f"project_{release}"
    states = []
    for path in folder.glob("home/runs/*/trials/*.fits.npz"):
        with np.load(path) as fits:
            kept = [fits[key].tobytes() for key in fits if key.endswith("pickled_state")]
        booster = registry.get(HypothesisClass, "lightgbm")
        states += [unpickled_state(booster, each) for each in kept if each]
    assert any(hasattr(state, "booster") for state in states)


def test_a_networks_fold_model_loads_from_where_its_class_was(registry):
    from outsample_plugins.torch.neural import Fitted

    pickled = pickle.dumps(Fitted({"a": 1}), protocol=0)
    pickled = pickled.replace(b"plugins.torch.neural", b"plugins.hypotheses.neural.base")
    assert unpickled_state(registry.find(HypothesisClass, "convnet"), pickled).arrays == {"a": 1}
