#!/usr/bin/env bash
#SBATCH --array=0-99 --cpus-per-task=2 --mem=2G
# Labels cctv/*.mp4 on a Slurm cluster, each task taking its share of the files. Submit it again to finish what failed.
set -euo pipefail

videos=(cctv/*.mp4) share=()
for ((n = SLURM_ARRAY_TASK_ID; n < ${#videos[@]}; n += SLURM_ARRAY_TASK_COUNT)); do
    share+=("${videos[n]}")
done
if ((${#share[@]})); then
    otop-label video "${share[@]}" --crest crest.json --out-dir labels --skip-existing
fi
