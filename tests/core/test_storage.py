import json
import subprocess
import sys
import zipfile

import pytest

from outsample import AutoRegressor, InputError, load_model


@pytest.fixture
def saved(line, tmp_path):
    model = AutoRegressor(trials=4, workers=0).fit(*line)
    model.save(tmp_path / "model")
    return model, tmp_path / "model"


def edit_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_fresh_process_predicts_the_same_without_unpickling(saved, line, tmp_path):
    model, folder = saved
    line[0].to_parquet(tmp_path / "rows.parquet")
    script = (
        "import sys, pandas, outsample\n"
        "def forbid(event, _): assert event != 'pickle.find_class'\n"
        "sys.addaudithook(forbid)\n"
        "print(outsample.load_model('model').predict(pandas.read_parquet('rows.parquet')).tolist())"
    )
    out = subprocess.check_output([sys.executable, "-c", script], cwd=folder.parent)
    assert json.loads(out) == pytest.approx(model.predict(line[0]))


def test_changed_answers_are_noticed_on_load(saved):
    edit_manifest(saved[1], calibration={"shift": 1.0})
    with pytest.raises(InputError, match="no longer predicts"):
        load_model(saved[1])


def test_a_later_format_asks_for_an_upgrade(saved):
    edit_manifest(saved[1], format=99)
    with pytest.raises(InputError, match="Upgrade"):
        load_model(saved[1])


def test_a_damaged_folder_is_called_damaged(saved):
    (saved[1] / "encoders" / "0.npz").write_bytes(b"")
    with pytest.raises(InputError, match="damaged"):
        load_model(saved[1])


def test_saving_replaces_a_model_and_never_other_files(saved, tmp_path):
    model, folder = saved
    model.save(folder)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        model.save(folder)
    assert (folder / "notes.txt").read_text() == "mine"


def test_a_file_cannot_name_the_types_that_skops_loads(line, tmp_path):
    AutoRegressor(hypothesis="knn", trials=1, workers=0).fit(*line).save(tmp_path / "model")
    path = next((tmp_path / "model").rglob("*.skops"))
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    files["schema.json"] = (
        files["schema.json"]
        .replace(b"KNeighborsRegressor", b"Fraction")
        .replace(b"sklearn.neighbors._regression", b"fractions")
    )
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    with pytest.raises(InputError, match="Untrusted types"):
        load_model(tmp_path / "model")
