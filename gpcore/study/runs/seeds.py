"""Seeds, which depend only on the study's seed and on what they are for."""

import hashlib


def split_seed(study_seed: int, dataset: str, split: int) -> int:
    return _seed(f"split {study_seed} {dataset} {split}")


def tuning_seed(study_seed: int, dataset: str, split: int) -> int:
    return _seed(f"tuning {study_seed} {dataset} {split}")


def run_seed(study_seed: int, dataset: str, split: int, run: int) -> int:
    """The same for every method, so that comparisons are paired."""
    return _seed(f"run {study_seed} {dataset} {split} {run}")


def _seed(purpose: str) -> int:
    return int.from_bytes(hashlib.sha256(purpose.encode()).digest()[:4]) >> 1
