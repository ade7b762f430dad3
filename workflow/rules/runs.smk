# A job does a block of runs of one method on one data set. `key` joins the keys of its variants,
# and `cells` its splits and seeds, such as splits0-14.runs0-29.


rule tune:
    """Cross-validate a method's parameters inside the training rows of some splits."""
    input:
        prepared_file,
    output:
        "data/{study}/runs/{dataset}/{method}/{key}/tuning.{cells,splits[^/]+}.parquet",
    log:
        "logs/{study}/tune/{dataset}/{method}/{key}.{cells}.log",
    priority: block_priority
    conda:
        conda_file
    resources:
        mem_mb=mem_mb,
        runtime=runtime,
    params:
        step="tune",
        python=python,
        study=study_json,
    shell:
        STEP


rule evolve:
    """Split, normalise, fit and score."""
    input:
        prepared_file,
    output:
        "data/{study}/runs/{dataset}/{method}/{key}/{cells,splits[^/]+}.parquet",
    log:
        "logs/{study}/evolve/{dataset}/{method}/{key}.{cells}.log",
    priority: block_priority
    conda:
        conda_file
    resources:
        mem_mb=mem_mb,
        runtime=runtime,
    params:
        step="evolve",
        python=python,
        study=study_json,
    shell:
        STEP
