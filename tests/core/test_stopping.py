from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outsample import AutoRegressor
from outsample.api import Link
from outsample.training.early_stopping import agreed_step, at_one_step, stopping_optimism
from outsample.training.trials import FoldFit, TrialRecord


def fold(losses):
    """Its one held-out row is predicted as the loss at each step."""
    steps, scores = np.arange(1, len(losses) + 1), np.reshape(losses, (-1, 1, 1))
    best, curve = np.argmin(losses), np.c_[steps, losses]
    return FoldFit(b"", scores[best], None, None, steps[best], 0, 0, curve=curve, scores=scores)


def trial(fits):
    return TrialRecord(None, "complete", "", 0, 0, validation_loss=10.0, fits=tuple(fits))


def test_stopping_at_a_lucky_step_is_charged_and_at_an_agreed_one_is_not():
    assert stopping_optimism(trial(map(fold, [[1, 1.1, 1.2], [1.2, 1.1, 1]]))) == pytest.approx(2)
    assert stopping_optimism(trial(map(fold, [[2, 1, 2], [3, 1, 3]]))) == 0


@given(st.integers(0, 10_000), st.integers(1, 5))
def test_folds_are_judged_at_the_step_that_is_best_for_them_together(seed, count):
    losses = np.random.default_rng(seed).uniform(1, 2, (count, 12))
    judged = at_one_step([fold(each) for each in losses], Link.IDENTITY)
    best = np.argmin(losses.sum(axis=0))
    assert [fit.steps for fit in judged] == [best + 1] * count
    assert [fit.held_out.item() for fit in judged] == losses[:, best].tolist()
    assert all(fit.scores is None for fit in judged)


def test_one_fold_that_gave_up_early_does_not_stop_the_others():
    curves = [fold(each).curve for each in ([1, 1.1], [4, 3, 2, 1], [4, 3, 2, 1])]
    assert agreed_step(curves) == 4


def test_a_learner_that_gives_no_scores_keeps_each_folds_own_step():
    fits = [replace(fold(each), scores=None) for each in ([1, 2], [2, 1])]
    assert [fit.steps for fit in at_one_step(fits, Link.IDENTITY)] == [1, 2]


def test_a_network_on_noise_seems_no_better_than_the_mean():
    ratios = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        X, y = random.normal(size=(60, 4)), random.normal(size=60)
        settings = {"hypothesis": "network:hidden=16", "optimizer": "adam:rate=0.02,epochs=40"}
        model = AutoRegressor(trials=1, workers=0, **settings).fit(X, y)
        ratios.append(model.validation_loss_ / y.var())
    assert np.mean(ratios) > 0.97


def test_a_fold_that_diverges_late_does_not_spoil_the_step():
    assert agreed_step([fold([3, 2, 2.5]).curve, np.c_[[1, 2, 3], [3, 1, np.nan]]]) == 2


def test_a_class_that_alters_its_predictions_is_judged_by_them(install, line):
    install("""
        from outsample_plugins.hypotheses.network import Network

        class Clipped(Network):
            name = "clipped"

            def predict(self, state, features):
                return np.minimum(super().predict(state, features), 8)

        @hookimpl
        def outsample_hypothesis_classes():
            return [Clipped()]
    """)
    model = AutoRegressor(hypothesis="clipped", optimizer="adam:epochs=30", trials=1, workers=0)
    assert model.fit(*line).validation_loss_ > 0.5 * line[1].var()
