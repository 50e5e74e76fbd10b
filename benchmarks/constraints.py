"""What a true constraint costs, beside a constrained LightGBM that is tuned for as long."""

import argparse
import warnings
from pathlib import Path

import lightgbm
import optuna
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

from outsample import AutoClassifier, AutoRegressor

CASES = {"diamonds": ("price", "carat"), "credit_default": ("default.payment.next.month", "PAY_0")}


def tuned(X, y, column, classes, seconds):
    """Each trial stops early on a fifth of the rows. The best is then trained on all."""
    train, held_out, known, truth = train_test_split(X, y, test_size=0.2, random_state=0)
    learner = lightgbm.LGBMClassifier if classes else lightgbm.LGBMRegressor
    fixed = {"monotone_constraints": [int(name == column) for name in X], "verbose": -1}
    fixed |= {"monotone_constraints_method": "advanced", "subsample_freq": 1}

    def objective(trial):
        trial.suggest_float("learning_rate", 0.02, 0.2, log=True)
        trial.suggest_int("num_leaves", 4, 128, log=True)
        trial.suggest_int("min_child_samples", 2, 100, log=True)
        trial.suggest_float("colsample_bytree", 0.3, 1)
        trial.suggest_float("subsample", 0.6, 1)
        trial.suggest_float("reg_lambda", 0.01, 30, log=True)
        model = learner(n_estimators=3000, **trial.params, **fixed)
        stopping = [lightgbm.early_stopping(50, verbose=False)]
        model.fit(train, known, eval_X=held_out, eval_y=truth, callbacks=stopping)
        trial.set_user_attr("rounds", model.best_iteration_)
        return next(iter(model.best_score_["valid_0"].values()))

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, timeout=seconds)
    rounds = round(1.1 * study.best_trial.user_attrs["rounds"])
    return learner(n_estimators=rounds, **study.best_params, **fixed).fit(X, y)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--budget", type=float, default=30)
    parser.add_argument("--seed", type=int, default=0, help="of the split")
    parser.add_argument("--only", choices=CASES)
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for name, (target, column) in CASES.items():
        if given.only not in (None, name):
            continue
        X = pd.read_parquet(given.tables / f"{name}.parquet")
        y, X[column] = X.pop(target), X[column].clip(lower=0)
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
        classes = y.nunique() == 2
        train, test, known, truth = train_test_split(
            X, y, test_size=1 / 3, random_state=given.seed, stratify=y if classes else None
        )
        ours = AutoClassifier if classes else AutoRegressor
        settings = {"budget": given.budget, "positive": 1 if classes else None}
        models = {
            "free": ours(**settings).fit(train, known),
            "constrained": ours(increasing=column, **settings).fit(train, known),
            "lightgbm": tuned(train, known, column, classes, given.budget),
        }
        for label, model in models.items():
            if classes:
                loss = log_loss(truth, model.predict_proba(test))
            else:
                loss = root_mean_squared_error(truth, model.predict(test))
            kinds = [finding.kind for finding in getattr(model, "findings_", ())]
            print(name, label, f"{loss:.5g}", getattr(model, "model_", ""), *kinds, flush=True)


if __name__ == "__main__":
    main()
