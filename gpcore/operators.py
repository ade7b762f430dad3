"""What your own operators and searches can build on. See docs/operators.md."""

from gpcore.expression.tree import Node
from gpcore.search.lexicase import lexicase
from gpcore.search.toolbox import Toolbox, crossover, evaluate, mutate

__all__ = ["Node", "Toolbox", "crossover", "evaluate", "lexicase", "mutate"]
