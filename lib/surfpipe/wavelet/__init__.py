"""Wavelet features that carry what a simulation lacks over from experiments."""
