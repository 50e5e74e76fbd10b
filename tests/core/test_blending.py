import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from outsample.training.blending import greedy_weights, mix, thinned


@given(st.integers(0, 10_000), st.integers(1, 8))
def test_a_blend_is_never_worse_than_its_best_candidate(seed, count):
    random = np.random.default_rng(seed)
    candidates = list(random.normal(size=(count, 50, 1)) * random.uniform(0.5, 3, (count, 1, 1)))

    def risk(predictions):
        return float(np.mean(predictions**2))

    weights = greedy_weights(candidates, risk)
    full = risk(mix(candidates, weights))
    assert full <= min(map(risk, candidates)) + 1e-12
    fewer = thinned(candidates, weights, risk, 0.05)
    assert risk(mix(candidates, fewer)) <= 1.05 * full + 1e-12
    assert np.isclose(fewer.sum(), 1)
    assert (fewer >= 0).all()
