"""Short numbers for a formula."""


def rounded(number: float, digits: int = 3) -> float:
    """To so many significant digits."""
    return float(f"{number:.{digits}g}")
