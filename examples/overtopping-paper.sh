#!/usr/bin/env bash
# The equivalents of the overtopping paper's Tables 2 to 4 and Figures 6 and 8 to 11, on a synthetic season.
# EPOCHS=3 makes a quick sketch of them.
set -euo pipefail

table() { otop-train report "$1" | surfpipe cat --columns "model,split,$2" --to text; }
ahead=(--history 4h --lead 60min --target-window 40min --epochs "${EPOCHS:-30}")

otop-label demo | otop-label -o bins.parquet

echo "Table 2: static and temporal trees"
otop-train bins.parquet --kind gbdt,gbdt-temporal -o trees.npz
table trees.npz pr_auc,roc_auc,precision,recall
otop-train importance bins.parquet --model trees.npz | otop-train plot -o figure-6.png
otop-train plot trees.npz -o figures-8-to-10.png

# The paper gives each network a horizon of its own. Here they share one, so that they can be compared.
echo "Table 3: sequence models, 60 to 100 minutes ahead"
otop-train bins.parquet --kind tcn,transformer "${ahead[@]}" -o sequences.npz
table sequences.npz pr_auc,roc_auc,precision,recall
otop-train plot sequences.npz -o figure-11.png

echo "Table 4: severity"
otop-train bins.parquet --task severity --kind gbdt,tcn,transformer "${ahead[@]}" -o severity.npz
table severity.npz mae,cmae
