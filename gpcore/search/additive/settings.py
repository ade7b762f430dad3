"""What can be set in the search. The fields with defaults are there for the ablation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    primitives: tuple[str, ...]
    max_nodes: int  # of each class's formula
    node_price: float = 1.0  # as a multiple of the usual price
    noise: float = 1.0  # as a multiple of the usual distance of a vicinal point from its row
    committee: bool = True  # without it, a vicinal point takes its row's label
    revisit: bool = True  # without it, a term is never replaced or dropped
    breed: bool = True  # without it, as many random terms are tried
