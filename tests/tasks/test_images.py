import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from outsample import InputError, Spec, pipeline
from outsample.api import HypothesisClass, Picture
from outsample_flows.prediction.batches import answers


@pytest.fixture
def folder(tmp_path):
    """Stripes that lie flat or stand up, in folders whose names look like numbers."""
    random = np.random.default_rng(0)
    for label in (0, 1):
        (tmp_path / "stripes" / f"0{label}").mkdir(parents=True)
        for number in range(30):
            stripes = np.tile(100 * (np.arange(16) // 2 % 2), (16, 1))
            pixels = (stripes.T if label else stripes) + random.integers(100, size=(16, 16))
            Image.fromarray(pixels.astype(np.uint8)).save(
                tmp_path / f"stripes/0{label}/{number}.png"
            )
    (tmp_path / "stripes" / ".DS_Store").write_text("")
    return tmp_path / "stripes"


def listing(folder):
    paths = sorted(path.relative_to(folder) for path in folder.glob("*/*.png"))
    return pd.DataFrame({"photo": list(map(str, paths)), "kind": [f"k{p.parent}" for p in paths]})


@pytest.mark.parametrize("name", ["linear", "convnet", "backbone", "frozen"])
def test_each_class_learns_from_a_folder(learn, folder, registry, tmp_path, name):
    settings = {"hypothesis": name}
    if name != "linear":
        part = registry.get(HypothesisClass, name.replace("frozen", "backbone")).miniature(
            tmp_path / "net"
        )
        more = {"frozen": True} if name == "frozen" else {"size": 16}
        settings = {
            "hypothesis": {"name": part.name, **part.settings, **more},
            "optimizer": "adamw:epochs=15,rate=0.1" if name == "frozen" else "adamw:epochs=20",
        }
    run = learn(folder, report=name == "linear", **settings)
    assert run.test_loss < 0.8 * run.baseline_loss
    assert not run.kinds
    assert name != "linear" or run.page.count("data:image/png;base64") > 10
    shutil.rmtree(tmp_path / "net", ignore_errors=True)
    inline = Picture.of(folder / "01/3.png").written
    rows = pd.DataFrame({"image": [str(folder / "00/3.png"), inline]})
    assert run.model.predict(rows).tolist() == ["00", "01"]


def test_paths_start_at_the_table_or_at_the_images_folder(learn, folder, tmp_path):
    table = listing(folder)
    table.replace("/", "\\\\", regex=True).to_csv(folder / "labels.csv", index=False)
    run = learn(folder / "labels.csv", report=False, target="kind", hypothesis="linear")
    (said,) = answers(run.model, [table], Spec(data="elsewhere.csv", images=str(folder)))
    assert said["prediction"].tolist() == table["kind"].tolist()
    with pytest.raises(InputError, match=r"its images are not there.*--images"):
        learn(table, target="kind")


def test_an_image_keeps_its_side_when_it_moves_and_its_copies_go_with_it(
    folder, registry, tmp_path
):
    def tested(path):
        prepared = pipeline.prepare(Spec(data=path), registry)
        digests = sorted(picture.digest for picture in prepared.split.test.inputs["image"])
        return prepared.dataset.fingerprint, digests

    before = tested(folder)
    moved = folder.rename(tmp_path / "moved")
    assert tested(moved) == before
    for path in list(moved.glob("*/*.png")):
        shutil.copy(path, path.with_stem(f"copy of {path.stem}"))
    fingerprint, digests = tested(moved)
    assert fingerprint != before[0]
    assert digests == sorted(2 * before[1])


def test_a_broken_or_absent_image_is_named(learn, folder):
    listing(folder).to_csv(table := folder.parent / "labels.csv", index=False)
    (broken := folder / "01/7.png").write_bytes(broken.read_bytes()[:100])
    with pytest.raises(InputError, match=r"01/7\.png is broken"):
        learn(folder)
    broken.unlink()
    with pytest.raises(InputError, match=r"There is no file .*01/7\.png"):
        learn(table, target="kind", images=str(folder))


@pytest.mark.parametrize("saved", ["RGBA", "P", "sixteen bits", "turned", "bmp"])
def test_however_it_was_saved_an_image_gives_the_same_pixels(tmp_path, saved):
    grey = np.random.default_rng(0).choice([0, 85, 170, 255], (8, 8)).astype(np.uint8)
    image, path, options = Image.fromarray(grey), tmp_path / "a.png", {}
    if saved == "RGBA":  # what is clear shows as white
        image = Image.fromarray(
            np.dstack([grey * (grey < 255)] * 3 + [np.uint8(255) * (grey < 255)])
        )
    elif saved == "P":
        image = image.convert("P")
    elif saved == "sixteen bits":
        image = Image.fromarray(grey.astype(np.uint16) * 257)
    elif saved == "turned":
        image, options = image.rotate(90), {"exif": Image.Exif()}
        options["exif"][0x0112] = 6
    else:
        options = {"format": "BMP"}
    image.save(path, **options)
    assert np.array_equal(Picture.of(path).pixels(8), np.dstack([grey] * 3))
