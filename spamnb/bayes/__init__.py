"""Counts, scorers and the verdict. No I/O, and no knowledge of mail formats."""
