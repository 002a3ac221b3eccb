"""Overtopping labels, their forcing, and models of occurrence."""
