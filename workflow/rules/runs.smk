# A job does a block of runs of one method on one data set. `series` is the keys of its variants,
# and `cells` its splits and seeds, such as splits0-14.runs0-29.


rule tune:
    """Cross-validate a method's parameters inside the training rows of some splits."""
    input:
        ancient(STUDIES.prepared),
    output:
        "data/{study}/runs/{dataset}/{method}/{series}/tuning.{cells,splits[^/]+}.parquet",
    log:
        "logs/{study}/tune/{dataset}/{method}/{series}.{cells}.log",
    resources:
        mem_mb=STUDIES.mem_mb,
        runtime=STUDIES.runtime,
    params:
        job=STUDIES.block,
    shell:
        STEP


rule evolve:
    """Split, normalise, fit and score."""
    input:
        ancient(STUDIES.prepared),
    output:
        "data/{study}/runs/{dataset}/{method}/{series}/{cells,splits[^/]+}.parquet",
    log:
        "logs/{study}/evolve/{dataset}/{method}/{series}.{cells}.log",
    resources:
        mem_mb=STUDIES.mem_mb,
        runtime=STUDIES.runtime,
    params:
        job=STUDIES.block,
    shell:
        STEP
