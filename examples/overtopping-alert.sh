#!/usr/bin/env bash
# From forecast forcing to alert windows. It prints nothing when all is clear, so cron mails only alerts and faults:
#
#   15 */6 * * *  PATH=/opt/surfpipe/bin:/usr/bin:/bin; cd /srv/wall && overtopping-alert.sh site.npz forecast.tab
#
# Further arguments go to `otop-train predict`. The exit code is 3 for an alert, and 1 for stale or gappy forcing.
set -uo pipefail
model=$1 forecast=$2

otop-label forcing "$forecast" --tz UTC | otop-train predict --model "$model" --alert -o outlook.csv "${@:3}"
status=$?
if ((status == 3)); then
    echo "Overtopping is likely in these windows:"
    surfpipe cat outlook.csv --columns window_start,window_end,probability,alert --to csv | grep -E ',(alert|True)$'
fi
exit "$status"
