# A path holds a hash of all that decides its file, so a file that exists is valid whatever its
# date. Hence `ancient` on every input.

downloading, preparing = Orders("download"), Orders("prepare")


rule download:
    """Fetch a raw file from its publisher or from GPCORE_MIRROR, and check it."""
    output:
        "data/{study}/raw/{name}",
    log:
        downloading.log,
    localrule: True
    shell:
        JOB


rule prepare:
    """Parse, generate or read a data set."""
    input:
        ancient(preparing.needs),
    output:
        "data/{study}/prepared/{name}.parquet",
    log:
        preparing.log,
    priority: 2
    resources:
        mem_mb=preparing.mem_mb,
        runtime=preparing.runtime,
    shell:
        JOB
