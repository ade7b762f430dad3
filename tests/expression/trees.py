"""Random trees with every operation, in which only conditions are joined."""

from gpcore.expression.tree import LOGIC, OPERATIONS, Node, whole_power


def random_tree(random, size, n_features, flags, constants, names=tuple(OPERATIONS)):
    def number(size):
        if size <= 1:
            return Node(
                random.randrange(n_features) if random.random() < 0.7 else random.choice(constants)
            )
        if random.random() < 0.08:
            return whole_power(number(size // 3), random.randint(2, 5))
        return call(random.choice(names), size)

    def condition(size):
        if size <= 1:
            return Node(random.choice(flags))
        return call(random.choice(["less", "less", *LOGIC]), size)

    def call(name, size):
        first = size - 1 if OPERATIONS[name].arity == 1 else random.randint(1, max(size - 2, 1))
        sizes = [first, size - 1 - first][: OPERATIONS[name].arity]
        return Node(name, *map(condition if name in LOGIC else number, sizes))

    return number(size)
