"""The comparison of real models, and the rules. Nothing here needs a server."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from outsample import pipeline
from outsample.api import Finding
from outsample.errors import InputError
from outsample.spec import Spec
from outsample.stages.evaluate.blocking import objections
from outsample.stages.load import assemble, load
from outsample_flows.promotion.champion import Champion, Unfair
from outsample_flows.promotion.comparison import Comparison, Contest, Meeting, compare, meet
from outsample_flows.promotion.record import Record
from outsample_flows.promotion.verdict import judge
from outsample_flows.results.candidate import Candidate

CLEAN = Candidate(objections=[], accepted=[], beats_baseline=True, manual=False)


def plane(rows, seed=0, slope=2.0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "c"])
    return table.assign(y=slope * table["a"] - table["b"] + random.normal(size=rows))


def grown(*tables):
    return pd.concat(tables, ignore_index=True)


@dataclass
class Trained:
    contest: Contest
    shipped: object

    def against(self, champion):
        met = Champion.meeting(champion.shipped, champion.contest.record, self.contest.dataset)
        return compare(self.contest, met)

    def verdict(self, champion):
        return judge(CLEAN, CLEAN, 1, meet(self.contest, champion.shipped, champion.contest.record))


@pytest.fixture(scope="module")
def learn(registry):
    def learn(table, **settings):
        spec = Spec.of(
            {"workers": 0, "trials": 1, "hypothesis": "linear", "no_report": True} | settings
        )
        dataset = assemble(table.drop(columns="y"), table["y"], spec, registry)
        run = pipeline.run(spec, dataset)
        trained = dataset.rows if spec.refit else run.split.train.rows
        record = Record.of(dataset, trained, run.evaluation, spec, registry)
        return Trained(Contest(dataset, run.split.test, run.fitted.model, record), run.model)

    return learn


def test_of_fifty_pairs_the_worse_never_wins_and_the_better_nearly_always(learn):
    worse_won = better_won = 0
    for seed in range(50):
        old = plane(400, seed)
        new = grown(old, plane(200, 100 + seed))
        good, poor = learn(old, seed=seed), learn(old, seed=seed, drop="b")
        # Every other challenger has a new seed too.
        later = seed + seed % 2
        worse_won += learn(new, seed=later, drop="b").verdict(good).promoted
        better_won += learn(new, seed=later).verdict(poor).promoted
    print(f"worse promoted {worse_won} of 50, better {better_won} of 50")
    assert worse_won == 0
    assert better_won >= 45


def test_with_a_new_seed_only_rows_that_neither_saw_are_used(learn):
    table = plane(1000)
    champion, challenger = learn(table, hypothesis="knn"), learn(table[::-1], seed=1)
    unseen = set(champion.contest.test.inputs["a"]) & set(challenger.contest.test.inputs["a"])
    assert challenger.against(champion).rows == len(unseen)


def test_a_copy_of_a_row_that_the_champion_saw_is_not_new(learn):
    table = plane(300)
    champion = learn(table, refit=True)
    with pytest.raises(Unfair, match="only 0 of"):
        learn(grown(table, table)).against(champion)


def test_rows_that_repeat_by_nature_are_new_when_they_are_appended(learn):
    old, more = plane(400).round(), plane(400, 1).round()
    champion = learn(old, refit=True, task="regression")
    challenger = learn(grown(old, more), task="regression")
    assert challenger.against(champion).rows == np.sum(challenger.contest.test.origins >= 400)


def test_a_refitted_champion_stays_until_new_rows_show_it_stale(learn):
    old = plane(300)
    champion = learn(old, refit=True)
    kept = learn(old).verdict(champion)
    assert not kept.promoted
    assert "New rows will allow one" in kept.reason
    assert learn(grown(old, plane(300, 1, slope=-2))).verdict(champion).promoted


def test_groups_that_the_champion_knows_are_left_out_if_others_will_do(learn):
    table = plane(1200).assign(shop=np.arange(1200) // 6)
    champion = learn(table[:600:2], group="shop", refit=True)
    challenger = learn(table, group="shop")
    assert challenger.against(champion).rows == np.sum(challenger.contest.test.origins >= 600)


def test_a_champion_that_lacks_its_column_stays_and_the_reason_names_it(learn):
    table = plane(300)
    verdict = learn(table.drop(columns="c")).verdict(learn(table, drop="a"))
    assert not verdict.promoted
    assert '"c"' in verdict.reason


def test_labels_are_matched_by_name_when_a_class_appears(learn):
    table = plane(900)
    table["y"] = np.where(table["y"] > 0, "high", "low")
    champion = learn(table[:600], loss="zero_one")
    table.loc[895:, "y"] = "absent"
    assert learn(table, loss="zero_one").against(champion).champion_loss < 0.25


@pytest.mark.parametrize("loss", ["f1", "cost:fn=5,fp=1", "auc"])
def test_a_model_ties_with_itself_at_its_own_test_loss(learn, loss):
    table = plane(400)
    model = learn(table.assign(y=table["y"] > 2), loss=loss, positive=True)
    comparison, test = model.against(model), model.contest.test
    judging = model.shipped.problem.loss if loss != "auc" else model.contest.dataset.problem.loss
    measured = judging.risk(model.shipped.predictions(test.inputs), test.truth)
    assert comparison.champion_loss == pytest.approx(measured)
    assert comparison.interval == (0, 0)


def ruled(challenger=(), champion=(), wins=True, version=1):
    interval = (-2, -1) if wins else (1, 2)
    figures = Comparison(loss="l", rows=99, challenger_loss=1, champion_loss=2, interval=interval)
    ours, theirs = (CLEAN.model_copy(update=dict(each)) for each in (challenger, champion))
    return judge(ours, theirs, version, Meeting(figures))


LEAK = {"objections": ["leakage:x"]}


@pytest.mark.parametrize(
    ("case", "promoted", "reason"),
    [
        ({"challenger": LEAK, "version": None}, False, "--accept leakage:x"),
        ({"challenger": {"objections": ["no_signal"]}, "version": None}, True, "first"),
        ({"challenger": LEAK}, False, "--accept leakage:x"),
        ({"challenger": LEAK | {"accepted": ["leakage:x"]}}, True, "better than version 1"),
        ({"challenger": LEAK | {"accepted": ["leakage:z", "leakage"]}}, False, "leakage:x"),
        ({"champion": LEAK, "wins": False}, True, "Version 1 has the finding leakage:x"),
        ({"champion": LEAK, "wins": False, "challenger": {"beats_baseline": 0}}, False, "worse"),
        ({"champion": LEAK | {"accepted": ["leakage:x"]}, "wins": False}, False, "worse"),
        ({"challenger": {"manual": True}}, False, "manual. It is better"),
        ({"challenger": {"manual": True}, "version": None}, False, "no champion yet"),
    ],
)
def test_the_rules(case, promoted, reason):
    verdict = ruled(**case)
    assert verdict.promoted is promoted
    assert reason in verdict.reason


def test_only_three_kinds_of_finding_block():
    kinds = {"drift": ["a"], "no_signal": [], "dependence": ["a", "b"]}
    findings = [Finding(kind=kind, columns=columns, message="") for kind, columns in kinds.items()]
    assert objections(findings) == ["no_signal", "dependence:a", "dependence:b"]
    with pytest.raises(InputError, match='Cannot accept "leak:a"'):
        Spec.of({"accept": "leak:a"})


def test_a_champion_with_lags_is_not_scored_on_rows_that_lost_their_past(learn, registry, tmp_path):
    table = plane(600).assign(day=np.arange(600))
    champion = learn(table[:300], time="day", lag="a")
    table.to_parquet(data := tmp_path / "days.parquet")
    dataset = load(Spec(data=data, target="y", time="day", max_rows=300), registry)
    with pytest.raises(Unfair, match="past, which this sample of the rows lacks"):
        Champion.meeting(champion.shipped, champion.contest.record, dataset)


@pytest.mark.parametrize(
    ("ours", "promoted", "words"),
    [
        ({"constraints": {}}, False, "Train with --increasing debt,"),
        ({"constraints": {"debt": "decreasing"}}, False, "Train with --increasing debt,"),
        ({"decision": "--loss log_loss --threshold 0.9"}, False, "--threshold 0.2,"),
        ({"decision": ""}, False, "Train with --loss log_loss --threshold 0.2,"),
        ({"constraints": {"debt": "increasing", "x": "decreasing"}}, True, "lacks the constraint"),
        (
            {"constraints": {"debt": "increasing", "x": "decreasing"}, "contradicted": True},
            False,
            "No fair",
        ),
    ],
)
def test_a_champions_rules_are_not_lost_in_silence(ours, promoted, words):
    rules = {"constraints": {"debt": "increasing"}, "decision": "--loss log_loss --threshold 0.2"}
    champion = Candidate(objections=[], accepted=[], beats_baseline=True, manual=False, **rules)
    verdict = judge(champion.model_copy(update=ours), champion, 1, Meeting(unfair="no rows"))
    assert verdict.promoted == promoted
    assert words in verdict.reason


def test_a_champions_costs_are_not_lost_by_a_forgotten_flag():
    plain = Candidate(objections=[], accepted=[], beats_baseline=True, manual=False)
    champion = plain.model_copy(update={"decision": "--loss cost:fn=4"})
    assert "Train with --loss cost:fn=4," in judge(plain, champion, 1, Meeting(unfair="")).reason
