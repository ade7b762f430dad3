from gpcore.study.schedule import RESULT_FILES

aggregating, reporting, publishing = Orders("aggregate"), Orders("report"), Orders("publish")


rule aggregate:
    """Collect the runs into parquet tables."""
    input:
        ancient(aggregating.needs),
    output:
        expand("data/{{study}}/results/{{name}}/{file}", file=RESULT_FILES),
    log:
        aggregating.log,
    resources:
        mem_mb=aggregating.mem_mb,
        runtime=aggregating.runtime,
    shell:
        JOB


rule report:
    """Test, plot and write up the results."""
    input:
        ancient(reporting.needs),
    output:
        directory("data/{study}/report/{name}"),
    log:
        reporting.log,
    resources:
        mem_mb=reporting.mem_mb,
        runtime=reporting.runtime,
    shell:
        JOB


rule publish:
    """Copy the tables and the report to reports/STUDY."""
    input:
        ancient(publishing.needs),
    output:
        temp(touch(publishing.receipt)),
    log:
        publishing.log,
    localrule: True
    shell:
        JOB
