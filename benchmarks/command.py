"""Trains through the command line, for the benchmarks of tasks beyond tables."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

from outsample import load_model


def trained(folder, data, *flags):
    """The JSON result and the model. Those already in `folder` are used again."""
    folder = Path(folder).absolute()
    if not (kept := folder / "result.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(folder / ".outsample", ignore_errors=True)
        command = [Path(sys.executable).with_name("outsample"), "run", Path(data).absolute()]
        began = time.perf_counter()
        output = subprocess.check_output([*command, *map(str, flags), "--json"], cwd=folder)
        kept.write_text(json.dumps(json.loads(output) | {"seconds": time.perf_counter() - began}))
    result = json.loads(kept.read_text())
    print(f"{result['seconds']:.0f} s in all; {result['members']}; report: {result['report']}")
    return result, load_model(next(folder.glob(".outsample/**/data/model/manifest.json")).parent)
