"""What a study ends in: its tables, and repeating one of their rows."""
