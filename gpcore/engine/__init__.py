"""Compiled building blocks of a search: arrays in, arrays out. Internal."""
