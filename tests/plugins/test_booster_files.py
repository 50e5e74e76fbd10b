"""The boosting libraries' files: in any folder, damaged, and without OpenMP."""

import os
import sys

import pytest

from outsample import AutoRegressor, InputError, SearchError, load_model

BOOSTERS = ["lightgbm", "xgboost", "catboost"]


def fitted(name, line, workers=0):
    return AutoRegressor(hypothesis=f"{name}:n_estimators=5", trials=1, workers=workers).fit(*line)


@pytest.mark.parametrize("name", BOOSTERS)
def test_a_booster_is_stored_in_any_folder_and_its_damage_is_noticed(name, line, tmp_path):
    pytest.importorskip(name)
    (model := fitted(name, line)).save(folder := tmp_path / "José 数据")
    stored = load_model(folder)
    assert stored.predict(line[0]).tolist() == pytest.approx(model.predict(line[0]))
    if sys.platform == "linux":  # the libraries fail on this name, as on any accent on Windows
        (latin := tmp_path / os.fsdecode(b"Jos\xe9")).mkdir()
        member = stored.members[0]
        member.hypothesis.save(member.state, latin)
        assert member.hypothesis.load(latin).arrays.keys() == member.state.arrays.keys()

    (file,) = folder.glob("members/0/booster.*")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(InputError, match=f"damaged: {file.name}"):
        load_model(folder)


def test_a_machine_without_openmp_is_told_what_to_install(line, tmp_path, monkeypatch):
    fitted("lightgbm", line).save(tmp_path / "model")
    (package := tmp_path / "lightgbm").mkdir()
    (package / "__init__.py").write_text("from . import basic")
    (package / "basic.py").write_text(
        'raise OSError("dlopen(lib_lightgbm.dylib): Library not loaded: @rpath/libomp.dylib")'
    )
    monkeypatch.syspath_prepend(tmp_path)
    for name in [
        name for name in sys.modules if name.startswith(("lightgbm", "outsample_lightgbm"))
    ]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.delitem(sys.modules, "outsample_plugins.hypotheses.lightgbm_library")
    with pytest.raises(InputError, match=r"^lightgbm needs .* brew install libomp"):
        load_model(tmp_path / "model")
    with pytest.raises(SearchError, match="brew install libomp"):
        fitted("lightgbm", line, workers=1)
