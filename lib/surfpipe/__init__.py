"""Methods from five papers on breaking waves. Arrays and frames are in SI units."""

__version__ = "0.1.0"
