"""Gas-pocket pressure oscillations (Ezeta and Düz 2025, sections 2 and 4)."""
