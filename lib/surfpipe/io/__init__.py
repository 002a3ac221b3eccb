"""Reading and writing tables, records, video and models."""
