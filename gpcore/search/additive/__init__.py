"""The search behind `GPClassifier`: a log-odds that is a sum of small evolved terms.

`search.py` is the outline, and the place to start reading.

Kernels pass `np.int64(0)` for 0, or numba would compile the callee again for that literal.
"""
