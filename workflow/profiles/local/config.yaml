# What `dvc repro` uses unless SNAKEMAKE_PROFILE names another profile.
cores: all
rerun-incomplete: true
