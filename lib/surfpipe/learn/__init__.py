"""Splits, metrics and parallel work, shared by everything that learns."""
