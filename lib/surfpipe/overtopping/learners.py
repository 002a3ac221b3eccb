"""The quick kinds of model. Each is fitted by its library and kept as plain arrays, which NumPy alone evaluates."""

from typing import Any

import numpy as np

from surfpipe.arrays import Array
from surfpipe.overtopping.predictors import Predictors

Fitted = dict[str, Array]
_TREES, _DEPTH = 200, 3
_MINOR_SLOPE = 0.2


def fit(kind: str, predictors: Predictors, rows: Array, labels: Array, weights: Array, seed: int) -> Fitted:
    """A model of `labels` on the predictors' `rows`."""
    table = predictors.table
    names = {"baseline": predictors.main, "gbdt": predictors.static}.get(kind, list(table))
    values = table[names].to_numpy()[rows]
    # A missing value stands at the mean, since when a sensor failed says nothing about the sea.
    known = ~np.isnan(values) * weights[:, None]
    centre = (np.nan_to_num(values) * known).sum(axis=0) / known.sum(axis=0).clip(1e-9)
    values = np.nan_to_num(values - centre)
    fitted = {"columns": table.columns.get_indexer(names), "centre": centre}
    if kind in ("baseline", "logistic"):
        # Wave height and level are known to matter. Anything else must earn its slope.
        return fitted | fit_logistic(
            values, labels, weights, np.where(np.isin(names, predictors.main), 1, _MINOR_SLOPE)
        )
    return fitted | _fit_trees(values, labels, weights, [name in predictors.rising for name in names], seed)


def log_odds(fitted: Fitted, features: Array) -> Array:
    values = np.nan_to_num(features[:, fitted["columns"]] - fitted["centre"])
    if "slopes" in fitted:
        return values @ fitted["slopes"] + fitted["intercept"]
    columns, total = np.ascontiguousarray(values.T), np.zeros(len(values))
    for splits, thresholds, leaves in zip(fitted["splits"], fitted["thresholds"], fitted["leaves"], strict=True):
        goes_right = [columns[split] > threshold for split, threshold in zip(splits, thresholds, strict=True)]
        path = np.zeros(len(values), np.uint8)
        for level in range(_DEPTH):
            turn = np.zeros(len(values), bool)
            for place in range(2**level):
                turn |= (path == place) & goes_right[2**level - 1 + place]
            path = 2 * path + turn
        total += leaves[path]
    return total


def fit_logistic(values: Array, labels: Array, weights: Array, prior: Array) -> Fitted:
    """Ridge logistic regression; `prior` is the standard deviation that is expected of each standardised slope."""
    from sklearn.linear_model import LogisticRegression  # Slow to import, and predictions don't need it.

    spread = np.sqrt(np.average(values**2, axis=0, weights=weights)).clip(1e-12) / prior
    model = LogisticRegression(solver="newton-cholesky").fit(values / spread, labels, weights)
    return {"slopes": model.coef_[0] / spread, "intercept": np.array(model.intercept_[0])}


def _fit_trees(values: Array, labels: Array, weights: Array, rising: list[bool], seed: int) -> Fitted:
    import lightgbm

    settings = {
        "objective": "binary",
        "learning_rate": 0.05,
        "max_depth": _DEPTH,
        "num_leaves": 2**_DEPTH,
        "feature_fraction": 0.5,
        "monotone_constraints": list(map(int, rising)),
        # At a base rate of 0.001 a leaf's curvature is tiny, and an unchecked Newton step is wild.
        "lambda_l2": 5,
        "max_delta_step": 2,
        "max_bin": 63,
        "use_missing": False,
        "seed": seed,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbosity": -1,
    }
    booster = lightgbm.train(settings, lightgbm.Dataset(values, labels, weight=weights), _TREES)
    trees = [_complete(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    return dict(zip(("splits", "thresholds", "leaves"), map(np.array, zip(*trees, strict=True)), strict=True))


def _complete(root: dict[str, Any]) -> tuple[list[int], list[float], list[float]]:
    """A tree level by level, padded to full depth by letting each early leaf be both its own children."""
    level, splits, thresholds = [root], [], []
    for _ in range(_DEPTH):
        splits += [node.get("split_feature", 0) for node in level]
        thresholds += [node.get("threshold", 0.0) for node in level]
        level = [node.get(side, node) for node in level for side in ("left_child", "right_child")]
    return splits, thresholds, [node["leaf_value"] for node in level]
