"""What your own operators for `SubsetGPClassifier` can build on. See docs/operators.md."""

from gpcore.expression.tree import Node
from gpcore.search.lexicase import lexicase
from gpcore.search.toolbox import Toolbox

__all__ = ["Node", "Toolbox", "lexicase"]
