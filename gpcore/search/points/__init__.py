"""The search for a points table: a few conditions with small whole points, and a risk by total.

`search.py` is the entry, and docs/rules.md describes the method.
"""
