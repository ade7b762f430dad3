"""One run: its seed, split, fit and scores. An edit to this code reruns every study."""
