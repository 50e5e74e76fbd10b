"""Amazon's pretrained forecasters: Chronos-2 and Chronos-Bolt."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from outsample.api import Array, Features, InputError, Problem, Shape, Start
from outsample_plugins.forecasting.local import OnHistories, scores_of
from outsample_plugins.torch import pretrained

EXAMPLE = "chronos:model=amazon/chronos-2"
BATCH = 128  # series
TRAINING_ROWS = 20  # it learns nothing from them, and each costs a forecast


class Network:
    """It travels as its folder, and is built only where it forecasts."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self._folder,)

    @cached_property
    def pipeline(self) -> Any:
        from safetensors.torch import load_model

        config = pretrained.configuration((self._folder / "config.json").read_bytes())
        network, pipeline = _classes(config, self._folder)
        load_model(built := network(config), self._folder / "model.safetensors", strict=False)
        return pipeline(built.eval())

    def forecast(self, histories: Array, season: int, horizon: int) -> Array:
        import torch

        # It reads single precision, in which a large level would hide the changes.
        mean = np.nanmean(histories, axis=1, keepdims=True)
        batches = torch.split(torch.as_tensor(histories - mean, dtype=torch.float32), BATCH)
        medians = [
            np.stack(self.pipeline.predict_quantiles(list(batch), horizon, [0.5])[0])
            for batch in batches
        ]
        return mean + np.concatenate(medians).reshape(len(histories), horizon)


def _classes(config: Any, folder: Path) -> tuple[Any, Any]:
    import chronos
    from chronos.chronos_bolt import ChronosBoltModelForForecasting

    kind = getattr(config, "chronos_pipeline_class", None)
    if kind == "Chronos2Pipeline":
        return chronos.Chronos2Model, chronos.Chronos2Pipeline
    if kind == "ChronosBoltPipeline":
        return ChronosBoltModelForForecasting, chronos.ChronosBoltPipeline
    raise InputError(f"The model in {folder} is neither Chronos-2 nor Chronos-Bolt.")


class Chronos(OnHistories):
    name = "chronos"
    bias = "A series goes on as the millions did on which a network was pretrained."
    requires = (*pretrained.LIBRARIES, "chronos")
    seconds_to_import = 5.0

    model: str = ""
    """A name on Hugging Face, which is then downloaded, or a folder."""

    def unsuited(self, shape: Shape) -> str | None:
        return None if self.model else f"it needs a model, as in {EXAMPLE}"

    def prepare(self) -> None:
        pretrained.folder_of(self.model, EXAMPLE)

    def miniature(self, scratch: Path) -> Self:
        return self.configured({"model": toy_model(scratch)})

    def most_rows(self, shape: Shape) -> float:
        return TRAINING_ROWS

    def starts(self, shape: Shape) -> Sequence[Start]:
        return [Start(worth=1000)]  # it was asked for, and needs most of the time

    def seconds(self, shape: Shape) -> float:
        return 5.0

    def fit(self, problem: Problem) -> Network:
        return Network(pretrained.folder_of(self.model, EXAMPLE))

    def predict(self, state: Network, features: Features) -> Array:
        return scores_of(state.forecast, features)

    def save(self, state: Network, folder: Path) -> None:
        with pretrained.quietly():
            state.pipeline.model.save_pretrained(folder)

    def load(self, folder: Path) -> Network:
        network = Network(folder)
        assert network.pipeline  # while the folder is still there
        return network


def toy_model(folder: Path) -> str:
    """Write a tiny, untrained Chronos-Bolt, for checks that must download nothing."""
    import torch

    own = {"context_length": 64, "prediction_length": 8, "quantiles": [0.1, 0.5, 0.9]}
    own |= {"input_patch_size": 8, "input_patch_stride": 8}
    sizes = {"d_model": 8, "d_ff": 8, "d_kv": 4, "num_heads": 2, "num_layers": 1}
    with pretrained.quietly() as library, torch.random.fork_rng():
        torch.manual_seed(0)
        config = library.T5Config(
            **sizes,
            decoder_start_token_id=0,
            chronos_config=own,
            chronos_pipeline_class="ChronosBoltPipeline",
        )
        _classes(config, folder)[0](config).save_pretrained(folder)
    return str(folder)
