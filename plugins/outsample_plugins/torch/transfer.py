"""What the classes that start from a pretrained network share."""

from pathlib import Path
from typing import Any, ClassVar

from outsample.api import Shape
from outsample_plugins.torch import pretrained
from outsample_plugins.torch.neural import Neural


class Transfer(Neural):
    """Its network keeps the pretrained part as `body`."""

    requires = pretrained.LIBRARIES
    decays_to_start = True
    example: ClassVar[str]

    model: str = ""
    """A name on Hugging Face, which is then downloaded, or a folder."""

    def folder(self) -> Path:
        return pretrained.folder_of(self.model, self.example)

    def unsuited(self, shape: Shape) -> str | None:
        return None if self.model else f"it needs a model, as in {self.example}"

    def prepare(self) -> None:
        self.folder()

    def begin(self, network: Any) -> None:
        network.body.load_state_dict(pretrained.trained_weights(self.folder()))
