"""A fitted formula: its columns, its predictions, its file and its exports. Internal."""
