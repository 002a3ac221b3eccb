#!/usr/bin/env bash
# From a raw campaign to a model that predicts the gas pocket from two snapshots. The campaign is synthetic.
set -euo pipefail

impact-train demo --out-dir raw --states 20
gp-envelope raw/records/* -o impacts.parquet
impact-train pack raw/runs.csv --join impacts.parquet --size 160 -o campaign.npz
impact-train campaign.npz --inputs frames -o pocket.npz
impact-train report pocket.npz --to text
impact-train demo --states 2 --seed 1 | impact-train predict --model pocket.npz |
    surfpipe cat --columns 'f_max_hz*,in_range' --to text
