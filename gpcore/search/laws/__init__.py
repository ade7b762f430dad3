"""The search for a law: one short expression whose sign gives the labels, but for a few wrong ones.

`search.py` is the outline, and the place to start reading.
"""
