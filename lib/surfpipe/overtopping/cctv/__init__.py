"""Labelling overtopping in video from a fixed camera."""
