"""A network predicts in full precision, so that its stored probe holds on every device."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from outsample import load_model
from outsample.api import Picture


def test_no_setting_of_pytorch_lowers_the_precision_of_a_prediction(learn, tmp_path, request):
    torch = pytest.importorskip("torch")
    pixels = np.random.default_rng(0).integers(256, size=(40, 16, 16, 3), dtype=np.uint8)
    table = pd.DataFrame({"photo": [Picture.drawn(each).written for each in pixels]})
    settings = {"hypothesis": "convnet:size=16", "optimizer": "adamw:epochs=1"}
    run = learn(table.assign(y=pixels.mean((1, 2, 3))), report=False, target="y", **settings)

    kernels, seen = [torch.backends.cudnn.conv, torch.backends.cuda.matmul], set()
    for kernel in kernels:
        request.addfinalizer(partial(setattr, kernel, "fp32_precision", kernel.fp32_precision))
        kernel.fp32_precision = "tf32"
    watch = torch.nn.modules.module.register_module_forward_hook(
        lambda *_: seen.update(kernel.fp32_precision for kernel in kernels)
    )
    with watch, torch.autocast("cpu", torch.bfloat16):
        answers = load_model(tmp_path / "model").predict(table)
    assert seen == {"ieee"}
    assert [kernel.fp32_precision for kernel in kernels] == ["tf32", "tf32"]
    np.testing.assert_array_equal(answers, run.model.predict(table))
