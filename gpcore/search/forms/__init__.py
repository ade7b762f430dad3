"""What the searches for `GPClassifier`'s forms share: rows, evidence, settings and candidates.

`search/chooser.py` is the outline, and the place to start reading.
"""
