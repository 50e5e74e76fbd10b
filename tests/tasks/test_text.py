import shutil

import numpy as np
import pandas as pd
import pytest

from outsample import InputError, load_model
from outsample_plugins.torch import pretrained


@pytest.fixture
def reviews():
    random = np.random.default_rng(0)
    verdicts = random.choice(["good", "awful"], 80)
    texts = [f"item {row} is {verdict} {verdict}" for row, verdict in enumerate(verdicts)]
    return pd.DataFrame({"review": texts, "verdict": verdicts})


@pytest.mark.parametrize("way", ["embeddings", "transformer"])
def test_it_learns_and_then_predicts_without_the_pretrained_model(learn, reviews, tmp_path, way):
    named = f"{way}:model={pretrained.toy_text_model(tmp_path / 'reader')}"
    settings = {"encoder": named, "hypothesis": "linear"}
    if way == "transformer":
        settings = {"hypothesis": named, "optimizer": "adam:rate=2,epochs=12"}
    run = learn(reviews, report=False, target="verdict", **settings)
    assert run.test_loss < 0.5 * run.baseline_loss
    shutil.rmtree(tmp_path / "reader")
    model = load_model(tmp_path / "model")
    assert ("embeddings" in [e.encoder.name for e in model.encoding.encoders]) == (
        way == "embeddings"
    )
    assert model.predict(reviews).tolist() == reviews["verdict"].tolist()
    assert len(model.predict({"review": [None, "", "x " * 5000]})) == 3


def test_no_pretrained_model_is_used_unless_it_is_named(learn, reviews):
    run = learn(reviews, report=False, target="verdict")
    assert [fitted.encoder.name for fitted in run.model.encoding.encoders] == ["ngrams"]
    for settings in ({"hypothesis": "transformer"}, {"encoder": "embeddings"}):
        with pytest.raises(InputError, match=r"as in \w+:model="):
            learn(reviews, target="verdict", **settings)


def test_a_folder_of_pickled_weights_is_refused(learn, reviews, tmp_path):
    pretrained.toy_text_model(folder := tmp_path / "reader")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="weights in safetensors"):
        learn(reviews, target="verdict", hypothesis=f"transformer:model={folder}")
