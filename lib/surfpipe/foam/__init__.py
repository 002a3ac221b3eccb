"""Active wave breaking in video (Stringari et al. 2021)."""
