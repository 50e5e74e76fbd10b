"""Shows the skill that a random split invents on price bars, beside the purged result.

    python examples/triple_barrier.py BARS.csv [--time Date] [--trials 6]

Neighbouring bars have nearly the same features and, since their labels overlap, nearly the same
answer. Split at random, a model needs only to recall the neighbours.
"""

import argparse
from dataclasses import replace

from outsample import InputError, Spec, pipeline
from outsample.registry import Registry


def show(title, measured):
    low, high = measured.test_interval
    print(
        f"\n{title}",
        f"log loss  {measured.test_loss:.3f} ({low:.3f} to {high:.3f}), "
        f"baseline {measured.baseline_loss:.3f}",
        f"accuracy  {measured.metrics['accuracy']:.1%}, "
        f"baseline {measured.baseline_metrics['accuracy']:.1%}",
        f"findings  {', '.join(finding.kind for finding in measured.findings) or 'none'}",
        *measured.remarks,
        sep="\n  ",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bars", help="a table with a close, and if possible highs and lows")
    parser.add_argument("--time", default="date")
    parser.add_argument("--series")
    parser.add_argument("--labeler", default="triple_barrier:horizon=20")
    parser.add_argument("--trials", type=int, default=6)
    parser.add_argument("--workers", type=int)
    options = vars(parser.parse_args())
    try:
        spec = Spec.of({"data": options.pop("bars"), **options, "no_report": True})
        dataset = pipeline.prepare(spec, Registry()).dataset
        # The same labels and features, as another tool would get them: with no word about time.
        timeless = replace(dataset, rows=replace(dataset.rows, roles={}))
        show("Split at random (wrong)", pipeline.run(spec, timeless).evaluation)
        show("Split by time, purged", pipeline.run(spec, dataset).evaluation)
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
