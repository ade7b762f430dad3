"""Random numbers for kernels. A stream is one SplitMix64 state, the same on every CPU."""

import numpy as np

from gpcore.engine.jit import kernel


def new_stream(seed: int) -> np.ndarray:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)


@kernel
def scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def uniform(stream: np.ndarray) -> float:
    """A number in [0, 1)."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    return float(np.int64(scramble(stream[0]) >> np.uint64(11))) * 2.0**-53


@kernel
def below(stream: np.ndarray, count: int) -> int:
    """One of 0 .. count - 1."""
    return int(uniform(stream) * count)


@kernel
def spin(stream: np.ndarray, cumulative: np.ndarray) -> int:
    """A roulette wheel: an index, as likely as its step in the running total `cumulative`."""
    target = uniform(stream) * cumulative[-1]
    low, high = 0, len(cumulative) - 1
    while low < high:
        middle = (low + high) // 2
        if cumulative[middle] > target:
            high = middle
        else:
            low = middle + 1
    return low
