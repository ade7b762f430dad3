"""One run: its seed, split, fit and scores, and the blocks in which runs are kept."""
