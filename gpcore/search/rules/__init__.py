"""`GPClassifier`'s search for rules and grades, chosen by description length.

`search.py` is the entry, and docs/gpclassifier.md describes the method.
"""
