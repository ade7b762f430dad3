# A batch saves its runs under data/STUDY/runs as it goes. Its declared output is only a receipt,
# since Snakemake deletes the outputs of a job that fails. Only missing runs are put in batches.

compiling, tuning, evolving = Orders("compile"), Orders("tune"), Orders("evolve")


rule compile:
    """Compile an estimator's kernels once, before the batches that use them."""
    input:
        ancient(compiling.needs),
    output:
        temp(touch(compiling.receipt)),
    log:
        compiling.log,
    priority: 1
    resources:
        mem_mb=compiling.mem_mb,
        runtime=compiling.runtime,
    shell:
        JOB


rule tune:
    """Cross-validate a parameter inside the training rows of a batch of splits."""
    input:
        ancient(tuning.needs),
    output:
        temp(touch(tuning.receipt)),
    log:
        tuning.log,
    resources:
        mem_mb=tuning.mem_mb,
        runtime=tuning.runtime,
    shell:
        JOB


rule evolve:
    """Split, normalise, fit and score a batch of runs."""
    input:
        ancient(evolving.needs),
    output:
        temp(touch(evolving.receipt)),
    log:
        evolving.log,
    resources:
        mem_mb=evolving.mem_mb,
        runtime=evolving.runtime,
    shell:
        JOB
