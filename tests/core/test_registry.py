import pytest

from outsample import AutoRegressor, InputError, load_model
from outsample.api import HypothesisClass, Loss
from outsample.registry import Registry
from outsample.testing import check_part

A_LOSS = """
    class Fourth(Loss):
        name = "fourth"
        def values(self, predictions, truth): return (predictions - truth.values)[..., 0] ** 4
    @hookimpl
    def outsample_losses(): return [Fourth()]
"""
RIDGE = """
    from sklearn.linear_model import Ridge, RidgeClassifier

    class Ridged(ScikitLearnClass):
        name = "ridge"
        bias = "Each input adds a small effect of its own."
        alpha: float = 1.0

        def suggest(self, trial):
            trial.suggest_float("alpha", 0.01, 100, log=True)

        def estimator(self, problem):
            return (RidgeClassifier if problem.classes else Ridge)(self.alpha)

    @hookimpl
    def outsample_hypothesis_classes(): return [Ridged()]
"""


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import no_such_library", "no_such_library"),
        ("raise SystemExit(3)", "SystemExit"),
        ("OUTSAMPLE_API = 99", "wants plugin API 99"),
        (A_LOSS.replace("outsample_losses", "outsample_loses"), "outsample_loses"),
        (A_LOSS.replace("[Fourth()]", "[Fourth]"), "not a Loss instance"),
        (A_LOSS.replace("@hookimpl", ""), "@hookimpl"),
    ],
)
def test_a_broken_plugin_is_named_and_skipped_and_the_rest_load(install, source, reason):
    install(source, "broken")
    install(A_LOSS, "sound")
    registry = Registry()
    (message,) = registry.skipped
    assert "broken 2.5" in message
    assert reason in message
    assert registry.entry(registry.get(Loss, "fourth")).package == "sound"


def test_two_parts_with_one_name_name_both_packages(install):
    install(A_LOSS, "first")
    install(A_LOSS, "second")
    with pytest.raises(InputError, match='Both first and second offer a loss named "fourth"'):
        Registry()


def test_an_absent_library_gives_the_install_command_and_is_left_out(install):
    install(RIDGE.replace("alpha: float", "requires = ('absent_library',)\n        alpha: float"))
    registry = Registry()
    assert "ridge" not in [part.name for part in registry.all(HypothesisClass)]
    with pytest.raises(InputError, match="pip install absent_library"):
        registry.get(HypothesisClass, "ridge")


def test_a_wrapped_estimator_is_searched_and_its_model_names_its_package(install, line, tmp_path):
    site = install(RIDGE)
    check_part(Registry().get(HypothesisClass, "ridge"))
    model = AutoRegressor(hypothesis="ridge", trials=4, workers=0).fit(*line)
    assert model.leaderboard_["parameters"].nunique() == 4
    model.save(tmp_path / "model")
    assert load_model(tmp_path / "model").predict(line[0]) == pytest.approx(model.predict(line[0]))
    site.rename(tmp_path / "uninstalled")
    with pytest.raises(InputError, match=r"Install the package stranger \(.* version 2\.5"):
        load_model(tmp_path / "model")
