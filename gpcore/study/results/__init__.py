"""What a study ends in: its tables, and where they came from."""
