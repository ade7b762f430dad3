"""The search for a log-odds that is a short sum of evolved terms, distilled from a teacher.

`search.py` is the outline, and the place to start reading.
"""
