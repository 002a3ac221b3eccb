"""Scores of predictions in time, where storms are the independent cases and rows are not."""

import numpy as np

from surfpipe.arrays import Array
from surfpipe.learn.metrics import Ranking, confusion, ratio
from surfpipe.overtopping.spans import Spans

_RESAMPLES = 200
_MONTH = 30 * 86400


def score(
    rows: Array, wet: Array, probability: Array, alert: Array, storms: Spans, step: int, seed: int
) -> dict[str, float]:
    """A row of `REPORT` for the row numbers `rows`, which are `step` seconds apart."""
    ranking = Ranking(wet, probability)
    storm = storms.first_overlap(rows, rows + 1)
    present = np.unique(storm[wet])
    scores = {
        "pr_auc": ranking.pr_auc(),
        "roc_auc": ranking.roc_auc(),
        **confusion(wet, alert),
        "base_rate": ratio(wet.sum(), len(wet)),
        "brier": ratio(np.square(probability - wet).sum(), len(wet)),
        "storms": len(present),
        "storms_caught": len(np.unique(storm[wet & alert])),
    }
    alarms = Spans.of(rows[alert], rows[alert] + 1)
    right = np.unique(alarms.first_overlap(rows[wet & alert], rows[wet & alert] + 1))
    scores["false_alarms_per_month"] = ratio(len(alarms) - len(right), len(rows) * step / _MONTH)
    if len(present) > 1:
        # Each storm is drawn together with the calm that is nearest to it.
        nearest = np.searchsorted((storms.ends[present[:-1]] + storms.starts[present[1:]]) / 2, rows)
        draws = np.random.default_rng(seed).multinomial(
            len(present), np.full(len(present), 1 / len(present)), _RESAMPLES
        )
        resampled = [ranking.pr_auc(draw[nearest]) for draw in draws]
        scores["pr_auc_lower"], scores["pr_auc_upper"] = np.quantile(resampled, [0.05, 0.95])
    return scores
