"""A model from its text, as `export("text")` prints it or a person writes it.

`statements` takes the text apart, `names` finds its columns and classes in a table, `reader` builds
the model, and `chances` fits the probabilities that the text lacks.
"""
