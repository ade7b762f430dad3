rule download:
    """Fetch a raw file from its publisher or from GPCORE_MIRROR, and check it."""
    output:
        # Snakemake would delete the file before a forced job, perhaps with no network to replace it.
        update("data/{study,[^/]+}/raw/{dataset}-{key,[0-9a-f]+}/{file}"),
    log:
        "logs/{study}/download/{dataset}-{key}/{file}.log",
    localrule: True
    params:
        step="download",
        python=python,
        study=study_json,
    shell:
        STEP


rule prepare:
    """Parse, generate or read a data set."""
    input:
        raw_files,
    output:
        "data/{study,[^/]+}/prepared/{dataset}-{key,[0-9a-f]+}.parquet",
    log:
        "logs/{study}/prepare/{dataset}-{key}.log",
    priority: 2
    resources:
        mem_mb=mem_mb,
        runtime=runtime,
    params:
        step="prepare",
        python=python,
        study=study_json,
    shell:
        STEP


checkpoint wait_for:
    """Have Snakemake list the runs again once this file exists. Most passes do not need it."""
    input:
        "{file}",
    output:
        temp(touch(".snakemake/gpcore/waited/{file}")),
    localrule: True
