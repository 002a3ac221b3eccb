"""Wave setup formulas by genetic programming (Dalinghaus, Coco and Higuera 2023)."""
