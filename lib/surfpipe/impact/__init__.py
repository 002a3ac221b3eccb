"""Predicting a gas pocket from wave states and snapshots (Ezeta and Düz 2025, sections 3 and 5)."""
