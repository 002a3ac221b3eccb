#!/usr/bin/env bash
# Every command on its own synthetic data, in a pipe.
set -euo pipefail

show() {
    printf '\n# %s\n$ %s\n' "$1" "$2"
    bash -o pipefail -c "$2 --to text" | sed -n 1,13p
}

echo "All data here are synthetic. The first run also compiles a few loops, which takes some seconds."
show "The gas pocket of one impact on 99 sensors" \
    "gp-envelope demo | gp-envelope | surfpipe cat --columns 'status,p_m??,unit,f_max_hz,beta_???_per_s,sensors_used'"
show "Those numbers, predicted from two snapshots" \
    "impact-train demo | impact-train --inputs frames | impact-train report"
show "Breaking waves in video" \
    "foam-detect demo | foam-detect --pixel-size 0.1 | foam-detect track | surfpipe cat --columns 'event,start_s,dur*,sp*,m*_m'"
show "Formulas for wave setup" \
    "setup-gp demo | setup-gp split | setup-gp | surfpipe cat --columns 'formula,chosen,*_rmse_m'"
show "A simulation with the features of two experiments" \
    "wavelet-augment demo | wavelet-augment | surfpipe cat --columns 'source,start_s,weight,k_?[05]0'"
show "Overtopping labels in bins, with their forcing" \
    "otop-label demo | otop-label --step 12h | surfpipe cat --columns 'time,o*,storm,hs_m,water_level_m'"
show "Models of overtopping, scored on later storms" \
    "otop-train demo | otop-train | otop-train report | surfpipe cat --columns 'model,split,chosen,pr*,recall,storms*'"
