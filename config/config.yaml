# The study that `snakemake` and `dvc repro` run: a name in config/studies.
study: quick

# For another pass than the study file describes. null keeps the study's own.
seed: null
splits: null
runs: null
datasets: null
methods: null
