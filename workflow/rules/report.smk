rule aggregate:
    """Collect the runs into parquet tables."""
    input:
        runs_to_aggregate,
    output:
        ["data/{study}/results/{key,[0-9a-f]+}/" + file for file in (*RESULT_FILES, ORIGIN)],
    log:
        "logs/{study}/aggregate/{key}.log",
    resources:
        mem_mb=mem_mb,
        runtime=runtime,
    params:
        step="aggregate",
        python=python,
        study=study_json,
    shell:
        STEP


rule report:
    """Test, plot and write up the results."""
    input:
        tables_to_report,
    output:
        report(
            directory("data/{study}/report/{key,[0-9a-f]+}"),
            patterns=["{kind,figures}/{name}.svg", "{kind,tables}/{name}.csv"],
            category="{study}",
            subcategory="{kind}",
            labels={"name": "{name}"},
        ),
    log:
        "logs/{study}/report/{key}.log",
    priority: 1  # before the copies of the tables
    resources:
        mem_mb=mem_mb,
        runtime=runtime,
    params:
        step="report",
        python=python,
        study=study_json,
    shell:
        STEP


rule publish:
    """Copy a table, or a file of the report, to its fixed name."""
    input:
        source_to_publish,
    output:
        "reports/{folder}/{file}",
    wildcard_constraints:
        folder="|".join(map(re.escape, STUDIES.folders)),
        file="|".join(RESULT_FILES + REPORT_FILES + [name + "/.+" for name in FOLDERS]),
    localrule: True
    params:
        python=python,
        source=keyed_file,
    shell:
        "{params.python:q} -m gpcore.pipeline.publishing {params.source:q} {output:q}"


use rule publish as publish_folder with:
    output:
        directory("reports/{folder}/{file}"),
    wildcard_constraints:
        folder="|".join(map(re.escape, STUDIES.folders)),
        file="|".join(FOLDERS),
