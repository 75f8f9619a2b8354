"""Turn a fitted scikit-learn estimator into a model.json that Stratosim runs without Python.

    python3 scripts/export_sklearn.py model.joblib model.json

or, from Python, `export(estimator, "model.json")`. Loading a pickle runs code: export only files that you trust.

It takes decision trees, random forests, extra trees, both kinds of gradient boosting, linear models and GaussianNB,
alone or in a Pipeline after a SimpleImputer or a StandardScaler, with a grid search around either.
"""

import argparse
import json
import numbers
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from sklearn import ensemble, impute, linear_model, naive_bayes, pipeline, preprocessing, svm, tree

FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
    tree.DecisionTreeClassifier,
    tree.DecisionTreeRegressor,
)
BOOSTING = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
HISTOGRAM_BOOSTING = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)

Json = dict[str, Any]


class UnsupportedError(ValueError):
    """The estimator has no form in model.json."""


def flat_tree(first_score: int, is_leaf: np.ndarray, values: np.ndarray, splits: Sequence[np.ndarray]) -> Json:
    """`splits` has for each node the feature, the threshold, both children, and whether a missing value goes left."""
    branch = np.where(is_leaf, ~(np.cumsum(is_leaf) - 1), np.cumsum(~is_leaf) - 1).tolist()
    rows = [
        [feature, min(threshold, sys.float_info.max), branch[left], branch[right], branch[left if missing else right]]
        for feature, threshold, left, right, missing in zip(*(each[~is_leaf].tolist() for each in splits), strict=True)
    ]
    leaves = values[is_leaf].ravel().tolist()
    return {"first_score": first_score, "width": values.shape[1], "splits": rows, "leaves": leaves}


def for_doubles(thresholds: np.ndarray) -> np.ndarray:
    """These trees round a value to float32 before they compare it. Find the last double that still goes left."""
    nearest = thresholds.astype(np.float32)
    below = np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
    halfway = (below.astype(float) + np.nextafter(below, np.float32(np.inf)).astype(float)) / 2
    return np.where(halfway.astype(np.float32) <= below, halfway, np.nextafter(halfway, -np.inf))


def decision_tree(estimator: Any, factor: float, first_score: int = 0) -> Json:
    nodes = estimator.tree_
    if nodes.n_outputs > 1:
        raise UnsupportedError("a model with several targets cannot be exported: fit one for each")
    children = [nodes.children_left, nodes.children_right]
    # Before 1.3 a tree takes no missing value, and before 1.4 a classifier's leaf holds counts and not shares.
    missing = getattr(nodes, "missing_go_to_left", np.zeros(nodes.node_count, dtype=bool))
    values = nodes.value[:, 0, :]
    if hasattr(estimator, "classes_") and not np.allclose(totals := values.sum(axis=1, keepdims=True), 1):
        values = values / np.where(totals > 0, totals, 1)
    splits = [nodes.feature, for_doubles(nodes.threshold), *children, missing]
    return flat_tree(first_score, nodes.children_left < 0, values * factor, splits)


def forest(estimator: Any) -> Json:
    members = getattr(estimator, "estimators_", [estimator])
    # Votes are left whole, so that ties fall as they do in scikit-learn.
    factor = 1.0 if hasattr(estimator, "classes_") else 1 / len(members)
    trees = [decision_tree(member, factor) for member in members]
    return {"trees": {"base": [0.0] * trees[0]["width"], "trees": trees}}


def boosting(estimator: Any) -> Json:
    if estimator.init not in (None, "zero"):
        raise UnsupportedError("boosting that starts from an `init` estimator cannot be exported")
    base = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_)))
    rate, rounds = estimator.learning_rate, estimator.estimators_
    trees = [decision_tree(member, rate, score) for members in rounds for score, member in enumerate(members)]
    return {"trees": {"base": base.ravel().tolist(), "trees": trees}}


def histogram_boosting(estimator: Any) -> Json:
    if estimator.is_categorical_ is not None:
        raise UnsupportedError("categorical features cannot be exported: give each category a column")
    fields = ["feature_idx", "num_threshold", "left", "right", "missing_go_to_left"]
    trees = [
        flat_tree(score, nodes["is_leaf"] > 0, nodes["value"][:, None], [nodes[field] for field in fields])
        for members in estimator._predictors
        for score, nodes in enumerate(member.nodes for member in members)
    ]
    return {"trees": {"base": estimator._baseline_prediction.ravel().tolist(), "trees": trees}}


def bayes(estimator: Any) -> Json:
    offsets = np.log(estimator.class_prior_) - np.log(estimator.var_).sum(axis=1) / 2
    classes = zip(offsets.tolist(), estimator.theta_.tolist(), estimator.var_.tolist(), strict=True)
    return {"bayes": [{"offset": offset, "means": means, "variances": spread} for offset, means, spread in classes]}


def linear(estimator: Any) -> Json:
    coefficients = np.atleast_2d(estimator.coef_.toarray() if hasattr(estimator.coef_, "toarray") else estimator.coef_)
    is_multilabel = getattr(getattr(estimator, "_label_binarizer", None), "y_type_", "").startswith("multilabel")
    if is_multilabel or (len(coefficients) > 1 and not hasattr(estimator, "classes_")):
        raise UnsupportedError("a model with several targets cannot be exported: fit one for each")
    intercepts = np.broadcast_to(estimator.intercept_, len(coefficients))
    return {"linear": np.column_stack([coefficients, intercepts]).tolist()}


def predictor(estimator: Any) -> Json:
    if isinstance(estimator, FORESTS):
        return forest(estimator)
    if isinstance(estimator, BOOSTING):
        return boosting(estimator)
    if isinstance(estimator, HISTOGRAM_BOOSTING):
        return histogram_boosting(estimator)
    if isinstance(estimator, naive_bayes.GaussianNB):
        return bayes(estimator)
    is_linear = type(estimator).__module__.startswith(linear_model.__name__) and hasattr(estimator, "intercept_")
    if is_linear or isinstance(estimator, svm.LinearSVC | svm.LinearSVR):
        return linear(estimator)
    raise UnsupportedError(f"{type(estimator).__name__} cannot be exported: run it as a `command` selector instead")


def link(estimator: Any) -> str:
    loss = getattr(estimator, "_loss", getattr(estimator, "_base_loss", None))
    return "exp" if type(getattr(loss, "link", None)).__name__ == "LogLink" else "identity"


def fills(imputer: Any) -> list[float] | None:
    """What stands in for NaN in each column, unless the imputer does more than that."""
    looks_for_nan = isinstance(imputer.missing_values, float) and np.isnan(imputer.missing_values)
    # A constant is kept as an object.
    values = np.array([value if isinstance(value, numbers.Real) else np.nan for value in imputer.statistics_], float)
    return values.tolist() if looks_for_nan and not imputer.add_indicator and np.isfinite(values).all() else None


def inputs(steps: Sequence[Any], count: int) -> list[Json]:
    made: list[Json] = [{"feature": feature} for feature in range(count)]
    for step in steps:
        if isinstance(step, impute.SimpleImputer) and len(made[0]) == 1 and (filled := fills(step)):
            key, values = "fill", filled
        elif isinstance(step, preprocessing.StandardScaler) and "standardise" not in made[0]:
            centres = step.mean_ if step.with_mean else np.zeros(count)
            scales = step.scale_ if step.with_std else np.ones(count)
            key, values = "standardise", np.column_stack([centres, scales]).tolist()
        else:
            raise UnsupportedError(f"the step {step} cannot be exported: only a SimpleImputer, then a StandardScaler")
        for each, value in zip(made, values, strict=True):
            each[key] = value
    return made


def class_name(label: Any) -> str:
    return str(int(label) if isinstance(label, float | np.floating) and label == int(label) else label)


def flattened(estimator: Any) -> list[Any]:
    """The steps that a row goes through, with searches and pipelines opened at any depth."""
    if hasattr(estimator, "best_estimator_"):
        return flattened(estimator.best_estimator_)
    if isinstance(estimator, pipeline.Pipeline):
        return [inner for _, step in estimator.steps for inner in flattened(step)]
    return [] if estimator is None or isinstance(estimator, str) else [estimator]


def export(estimator: Any, path: str | Path, features: Sequence[str] | None = None, target: str | None = None) -> None:
    """Write `estimator` to `path`. `features` names its columns, if it was not fitted on a DataFrame."""
    chain = flattened(estimator) or [estimator]
    for step in chain:
        if not hasattr(step, "n_features_in_"):
            raise UnsupportedError(f"{type(step).__name__} is not a fitted scikit-learn estimator")
    first, (*steps, last) = chain[0], chain
    names = list(getattr(first, "feature_names_in_", []) if features is None else features)
    if len(names) != first.n_features_in_:
        raise UnsupportedError(f"name its {first.n_features_in_} features with --features, or fit on a DataFrame")
    model = {
        "format": "stratosim-model",
        "version": 1,
        "learner": type(last).__name__,
        "target": target,
        "classes": [class_name(label) for label in getattr(last, "classes_", [])],
        "features": [{"name": name} for name in names],
        "inputs": inputs(steps, len(names)),
        "link": link(last),
        "predictor": predictor(last),
    }
    Path(path).write_text(json.dumps(model, separators=(",", ":"), allow_nan=False) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("estimator", type=Path, help="a file from joblib.dump or pickle.dump")
    parser.add_argument("model", type=Path, help="the JSON file to write")
    parser.add_argument("--features", type=lambda names: names.split(","), help="the columns' names, with commas")
    parser.add_argument("--target", help="the column that `stratosim predict` should score against")
    arguments = parser.parse_args()
    try:
        export(joblib.load(arguments.estimator), arguments.model, arguments.features, arguments.target)
    except (UnsupportedError, OSError) as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
