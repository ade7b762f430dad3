"""What a search's trees are made of, and the way between their codes and a model's trees."""

from collections.abc import Iterable, Sequence

import numpy as np

from gpcore.engine.primitives import MAX_OPERANDS
from gpcore.engine.trees import CODES, Forest, defined_code, new_forest
from gpcore.engine.variation import new_grammar, write_out
from gpcore.expression.definitions import read_primitives, written_out
from gpcore.expression.tree import OPERATIONS, Node, from_postfix


class Language:
    """Primitives, built in or defined, over the features and a pool of constants.

    Random trees draw only on the `constants` given here. Those of definitions follow in the pool.
    """

    def __init__(
        self,
        primitives: Iterable[str],
        n_features: int,
        max_nodes: int,
        max_depth: int,
        branching: float,
        constants: Iterable[float] = (),
    ) -> None:
        self.names, self.definitions = read_primitives(primitives)
        self.n_features = n_features
        self._codes, self._operations = dict(CODES), {**OPERATIONS, **self.definitions}
        for index, (name, definition) in enumerate(self.definitions.items()):
            self._codes[name] = defined_code(index, definition.arity)
        self._symbols = {code: name for name, code in self._codes.items()}
        self.constants = [float(value) for value in constants]
        n_drawn = len(self.constants)
        self._places = {value: place for place, value in enumerate(self.constants)}

        bodies = [definition.body.postfix for definition in self.definitions.values()]
        table = np.zeros((len(bodies), 1 + max(map(len, bodies), default=0)), np.int32)
        for row, body in zip(table, bodies, strict=True):
            row[0] = len(body)
            row[1 : 1 + len(body)] = [
                code + MAX_OPERANDS * isinstance(node, float)
                for node, code in zip(body, self.encode(body), strict=True)
            ]
        codes = [self._codes[name] for name in self.names]
        limits = branching, max_nodes, max_depth
        self.grammar = new_grammar(codes, n_features, n_drawn, *limits, table)

    def encode(self, symbols: Sequence[str | int | float]) -> list[int]:
        """The codes of a postfix tree. A new constant joins the pool."""
        return [
            self._codes[symbol]
            if isinstance(symbol, str)
            else (symbol if isinstance(symbol, int) else self._constant_code(symbol))
            for symbol in symbols
        ]

    def _constant_code(self, value: float) -> int:
        if value not in self._places:
            self._places[value] = len(self.constants)
            self.constants.append(value)
        return self.n_features + self._places[value]

    def bred_tree(self, codes: np.ndarray) -> Node:
        """The tree that was encoded, in which a defined primitive is one node."""
        first = self.n_features
        symbols = [
            self._symbols[code]
            if code < 0
            else code
            if code < first
            else self.constants[code - first]
            for code in codes.tolist()
        ]
        return from_postfix(symbols, self._operations)

    def tree(self, codes: np.ndarray) -> Node:
        """The tree as a model holds it."""
        return written_out(self.bred_tree(codes), self.definitions)

    def for_evaluator(self, trees: Forest) -> tuple[Forest, list[float]]:
        """The trees with their definitions written out, and a pool of just their own constants."""
        if self.definitions:
            plain = new_forest(len(trees.sizes), self.grammar.max_nodes)
            for index, (codes, size) in enumerate(zip(*trees, strict=True)):
                plain.sizes[index] = length = write_out(self.grammar, codes[:size])
                plain.codes[index, :length] = self.grammar.plain[:length]
            trees = plain
        if not self.constants:
            return trees, []
        codes = trees.codes[:, : trees.sizes.max()].copy()
        is_constant = codes >= self.n_features
        used, places = np.unique(codes[is_constant] - self.n_features, return_inverse=True)
        codes[is_constant] = self.n_features + places
        return Forest(codes, trees.sizes), [self.constants[place] for place in used]
