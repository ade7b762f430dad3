"""What your own operators for `SubsetGPClassifier` can build on. See docs/operators.md."""

from gpcore.search.lexicase import lexicase
from gpcore.search.nodes import Node, Toolbox

__all__ = ["Node", "Toolbox", "lexicase"]
