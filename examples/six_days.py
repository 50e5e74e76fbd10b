"""Four rules, six days to learn from and six to test on: a gap that can be checked by hand."""

import json
import subprocess
import sys
from pathlib import Path

DAYS = {
    "six_days.csv": ["up,up", "up,down", "up,up", "down,down", "down,down", "down,up"],
    "six_more.csv": ["up,up", "up,down", "down,down", "down,up", "up,down", "up,up"],
    "yesterdays.csv": ["up,", "down,"],
}


def outsample(arguments: str) -> str:
    command = [Path(sys.executable).with_name("outsample"), *arguments.split()]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    for name, days in DAYS.items():
        Path(name).write_text("\n".join(["yesterday,today", *days, ""]))
    result = json.loads(
        outsample(
            "run six_days.csv --target today --test six_more.csv --loss zero_one "
            "--hypothesis rules --optimizer exhaustive --trials 1 --json"
        )
    )
    for loss in ("train_loss", "test_loss", "gap"):
        print(f"{loss}: {6 * result[loss]:.0f}/6")
    answers = outsample("predict six_days yesterdays.csv").splitlines()[1:]
    for yesterday, answer in zip(["up", "down"], answers, strict=True):
        print(f"after {yesterday}: {answer.split(',')[0]}")
    print("`outsample ui` shows the gap in MLflow.")


if __name__ == "__main__":
    main()
