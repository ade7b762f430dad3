"""The sections that any study can have. Each module computes what its template words."""
