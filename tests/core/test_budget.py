"""How a command's start and the report share in the budget."""

import math

import pytest

from outsample.training.budget import Budget


@pytest.mark.parametrize(("seconds", "left"), [(60, 56), (6, 3), (None, math.inf)])
def test_a_start_takes_half_of_the_budget_at_most(seconds, left):
    budget = Budget(seconds, clock=lambda: 0.0)
    budget.charge(4)
    budget.reserve("refit", 1000)
    assert budget.left() == left
    assert budget.unreserved() >= left / 2


@pytest.mark.parametrize(
    ("spent", "stretch", "granted"),
    [(10, False, 1), (10, True, 2), (16.5, True, 1.5), (18, True, 1), (18.5, True, 0.5)],
)
def test_a_diagnostic_stretches_only_into_time_that_nothing_else_needs(spent, stretch, granted):
    budget = Budget(20, spent, clock=lambda: 0.0)
    budget.reservations |= {"importance": 1, "curves": 1, "drawing": 1}
    assert budget.claim("importance", stretch) == granted


def test_the_search_keeps_time_for_the_champions_predictions_too():
    budget = Budget(20)
    budget.rows_to_compare = 300
    budget.reserve_evaluation(1000, 5, to_predict=1300, report=False, tested=True)
    assert budget.rows_to_predict == 1600
