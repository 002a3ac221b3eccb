#!/usr/bin/env bash
# Does a sea-state classifier learn more from augmented simulations? Synthetic data throughout.
# It is trained on simulations of five seas, and tested on separate "measurements" of the same seas.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

python - <<'PYTHON'
import numpy as np
import pandas as pd
from surfpipe.wavelet.synthetic import heave

for name, is_measured, seed in (("simulations", False, 1), ("measurements", True, 2)):
    records = [
        pd.DataFrame({"source": str(period), "period_s": period, "heave": heave(period, is_measured, rng, duration=1200)})
        for period in (1.4, 1.5, 1.6, 1.7, 1.8)
        for rng in [np.random.default_rng([seed, round(10 * period)])]
    ]
    pd.concat(records).to_parquet(f"{name}.parquet", index=False)
PYTHON

wavelet-augment demo | wavelet-augment fit -o basin.npz # Two pairs, at 1.4 s and 1.8 s
wavelet-augment features measurements.parquet --rate 50 -o test.parquet
wavelet-augment features simulations.parquet --rate 50 -o plain.parquet
wavelet-augment features simulations.parquet --rate 50 --noise 0.01 -o jittered.parquet
wavelet-augment simulations.parquet --rate 50 --model basin.npz --series | wavelet-augment features -o augmented.parquet

python - <<'PYTHON'
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

test = pd.read_parquet("test.parquet")
print("Accuracy on synthetic measurements, where chance is 0.20:")
for name in ("plain", "jittered", "augmented"):
    train = pd.read_parquet(f"{name}.parquet")
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(train.filter(like="k_"), train["source"])
    print(f"  trained on {name} simulations: {model.score(test.filter(like='k_'), test['source']):.2f}")
PYTHON
