# The study that `snakemake` and `dvc repro` run: a name in config/studies.
study: quick

# For a smaller or larger pass. null keeps the study's own.
splits: null
runs: null
datasets: null
