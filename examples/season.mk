# Breaking statistics for a folder of videos, several at once, redoing only what has changed:
#
#   make -j 8 -f season.mk
SHELL := bash
.SHELLFLAGS := -o pipefail -c
VIDEOS ?= $(wildcard videos/*.mp4)
GEOMETRY ?= --pixel-size 0.1

statistics.csv: $(VIDEOS:videos/%.mp4=events/%.parquet)
	foam-detect stats $^ -o $@

events/%.parquet: videos/%.mp4
	@mkdir -p events
	foam-detect $< $(GEOMETRY) --jobs 1 | foam-detect track -o $@
