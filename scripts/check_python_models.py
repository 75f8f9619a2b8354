"""Fit each kind of scikit-learn and XGBoost model that Stratosim imports, and check that it predicts as Python does.

python3 scripts/check_python_models.py target/release/stratosim SCRATCH

CI runs it with the newest libraries, and with those of .ci/requirements-old.txt.
"""

import json
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn
import xgboost
from export_sklearn import UnsupportedError, export
from make_learning_fixtures import FEATURES, table, with_holes
from sklearn import ensemble, impute, linear_model, naive_bayes, neighbors, preprocessing, svm, tree
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline

TREES_TAKE_HOLES = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 4)
XGBOOST_SAVES_MISSING = xgboost.__version__.startswith("1.")


def save(estimator: Any, path: Path) -> None:
    if isinstance(estimator, xgboost.XGBModel):
        estimator.save_model(path)
    else:
        export(estimator, path)


def save_booster(estimator: Any, path: Path) -> None:
    estimator.get_booster().save_model(path)


def save_with_missing(estimator: Any, path: Path) -> None:
    if not XGBOOST_SAVES_MISSING:
        estimator.get_booster().set_attr(missing=str(estimator.missing))
    estimator.save_model(path)


def save_with_weights_in_model(estimator: Any, path: Path) -> None:
    """As XGBoost 3.4 does, which not every Python can install."""
    estimator.save_model(path)
    saved = json.loads(path.read_text())
    booster = saved["learner"]["gradient_booster"]
    if "gbtree" in booster:
        booster["gbtree"]["model"]["weight_drop"] = booster["weight_drop"]
        saved["learner"]["gradient_booster"] = booster["gbtree"]
    path.write_text(json.dumps(saved))


@dataclass
class Case:
    estimator: Any
    target: str
    # What stands in some cells for a missing value, if the estimator takes one.
    hole: float | None = None
    save: Callable[[Any, Path], None] = save
    # What the refusal must say, if there must be one.
    refusal: str | None = None


def scikit_learn_cases() -> Iterator[Case]:
    tree_hole = np.nan if TREES_TAKE_HOLES else None
    for target in ["side", "level"]:
        yield Case(ensemble.RandomForestClassifier(20, random_state=1), target, tree_hole)
        yield Case(ensemble.RandomForestClassifier(20, max_depth=3, random_state=1), target)
        yield Case(ensemble.ExtraTreesClassifier(20, random_state=1), target)
        yield Case(ensemble.GradientBoostingClassifier(n_estimators=20, random_state=1), target)
        yield Case(ensemble.HistGradientBoostingClassifier(max_iter=20), target, np.nan)
        yield Case(naive_bayes.GaussianNB(), target)
        yield Case(linear_model.LogisticRegression(), target)
        yield Case(
            make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler(), svm.LinearSVC()), target, np.nan
        )
    yield Case(tree.DecisionTreeRegressor(random_state=1), "runtime", tree_hole)
    yield Case(ensemble.RandomForestRegressor(20, random_state=1), "runtime", tree_hole)
    yield Case(ensemble.GradientBoostingRegressor(n_estimators=20, random_state=1), "runtime")
    yield Case(ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=20), "runtime", np.nan)
    yield Case(linear_model.Ridge(), "runtime")
    yield Case(linear_model.GammaRegressor(), "runtime")

    def search() -> Any:
        return GridSearchCV(linear_model.Ridge(), {"alpha": [0.1, 1000]}, cv=2)

    for fill in [None, -3]:
        constant = impute.SimpleImputer(strategy="constant", fill_value=fill)
        yield Case(make_pipeline(constant, linear_model.Ridge()), "runtime", np.nan)
    yield Case(search(), "runtime")
    yield Case(make_pipeline(preprocessing.StandardScaler(), search()), "runtime")
    yield Case(make_pipeline(make_pipeline(impute.SimpleImputer()), make_pipeline(search())), "runtime", np.nan)
    yield Case(Pipeline([("first", "passthrough"), ("second", None), ("last", linear_model.Ridge())]), "runtime")
    yield Case(neighbors.KNeighborsRegressor(), "runtime", refusal="KNeighborsRegressor")
    yield Case(make_pipeline(preprocessing.MinMaxScaler(), linear_model.Ridge()), "runtime", refusal="MinMaxScaler")
    indicating = impute.SimpleImputer(add_indicator=True)
    yield Case(make_pipeline(indicating, linear_model.Ridge()), "runtime", np.nan, refusal="add_indicator")


def xgboost_cases() -> Iterator[Case]:
    for target in ["side", "level", "runtime"]:
        kind = xgboost.XGBRegressor if target == "runtime" else xgboost.XGBClassifier
        yield Case(kind(), target, np.nan)
        for how in [save, save_with_weights_in_model]:
            yield Case(kind(booster="dart", n_estimators=15, rate_drop=0.3), target, np.nan, how)
        for how in [save, save_booster]:
            yield Case(kind(early_stopping_rounds=4, learning_rate=0.9, num_parallel_tree=2), target, np.nan, how)
        yield Case(kind(missing=0, n_estimators=20), target, 0, save_with_missing)
    for objective in ["binary:logitraw", "binary:hinge"]:
        yield Case(xgboost.XGBClassifier(objective=objective, n_estimators=5), "side")
    for objective in ["reg:gamma", "reg:tweedie", "count:poisson", "reg:absoluteerror"]:
        yield Case(xgboost.XGBRegressor(objective=objective, n_estimators=20), "runtime", np.nan)
    yield Case(xgboost.XGBRegressor(booster="gblinear"), "runtime", refusal="gblinear")
    yield Case(xgboost.XGBRegressor(objective="survival:cox", n_estimators=2), "runtime", refusal="survival:cox")


def holds(stratosim: str, scratch: Path, case: Case) -> bool:
    estimator, target = case.estimator, case.target
    seen, unseen = table(600, seed=1), table(1000, seed=2)
    learnt, asked = (
        frame[FEATURES] if case.hole is None else with_holes(frame).fillna(case.hole) for frame in (seen, unseen)
    )
    if isinstance(estimator, xgboost.XGBModel):
        codes = {label: code for code, label in enumerate(seen[target].unique())}
        labels, answers = (
            frame[target] if target == "runtime" else frame[target].map(codes) for frame in (seen, unseen)
        )
        watched = [(asked, answers)] if estimator.early_stopping_rounds else None
        estimator.fit(learnt, labels, eval_set=watched, verbose=False)
    else:
        estimator.fit(learnt, seen[target])
    model, rows, out = scratch / "model.json", scratch / "asked.csv", scratch / "out"
    try:
        case.save(estimator, model)
    except UnsupportedError as error:
        return case.refusal is not None and case.refusal in str(error)
    asked.to_csv(rows, index=False)
    command = [stratosim, "predict", str(model), str(rows), "--out", str(out), "--overwrite"]
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    if case.refusal or done.returncode:
        return case.refusal is not None and done.returncode == 2 and case.refusal in done.stderr
    ours, theirs = pd.read_csv(out / "predictions.csv")["predicted"], estimator.predict(asked)
    # XGBoost adds its leaves in single precision.
    return bool(np.allclose(ours, theirs, rtol=1e-5, atol=1e-4) if target == "runtime" else (ours == theirs).all())


def main(stratosim: str, scratch: str) -> int:
    warnings.simplefilter("ignore")
    cases = [*scikit_learn_cases(), *xgboost_cases()]
    failed = [case for case in cases if not holds(stratosim, Path(scratch), case)]
    for case in failed:
        print(f"DIFFERENT: {case}")
    versions = f"scikit-learn {sklearn.__version__} and XGBoost {xgboost.__version__}"
    print(f"{len(cases) - len(failed)} of {len(cases)} models of {versions} are predicted alike, or refused by name")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
