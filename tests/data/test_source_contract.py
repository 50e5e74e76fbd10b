"""What a stranger's source says about its table reaches the run."""

import pytest

from outsample import Spec
from outsample.registry import Registry
from outsample.stages.load import load

SOURCE = """
import pandas as pd

class Ledger(Source):
    name = "ledger"

    def accepts(self, data):
        return isinstance(data, str) and data.startswith("ledger://")

    def read(self, data, spec):
        assert isinstance(spec, DataSpec) and spec.sheet == "May" and spec.seed == 3
        frame = pd.DataFrame({{"size": np.arange(40) / 7, "amount": np.arange(40) / 3}})
        {ending}

@hookimpl
def outsample_sources():
    return [Ledger()]
"""


@pytest.mark.parametrize(
    "ending",
    [
        'return Table(frame, notes=("Skipped one.",), target="amount")',
        'frame.attrs = {"notes": ["Skipped one."], "target": "amount"}; return frame',
    ],
    ids=["table", "attrs"],
)
def test_its_notes_and_its_target_arrive(install, ending):
    install(SOURCE.format(ending=ending))
    dataset = load(Spec(data="ledger://sales", sheet="May", seed=3), Registry())
    assert dataset.problem.target == "amount"
    assert "Skipped one." in dataset.notes
    assert not dataset.table.attrs


def test_a_plain_frame_is_enough(install):
    install(SOURCE.format(ending="return frame"))
    spec = Spec(data="ledger://sales", sheet="May", seed=3, target="amount")
    assert len(load(spec, Registry()).rows) == 40
