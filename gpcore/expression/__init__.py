"""The one expression type, `tree.Node`, and what can be done with a tree apart from any model."""
