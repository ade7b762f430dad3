"""The scikit-learn classes: validation and glue, no algorithm."""
