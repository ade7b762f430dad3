# `dvc repro` runs the study chosen in config/config.yaml. Each study is a stage of its own name
# with folders of its own, so dvc.lock keeps a record of every study that has been run.
vars:
  - config/config.yaml

stages:
  study:
    foreach:
      - ${study}
    do:
      # The Snakefile lowers --cores to what this machine can hold. On a cluster it caps the jobs.
      cmd: snakemake --cores 1024 --config 'study=config/studies/${item}.yaml'
      # Only Snakemake can tell what is stale, as that depends on packages and users' files too.
      always_changed: true
      params:
        - config/config.yaml:
        - config/studies/${item}.yaml:
      # Without `persist`, DVC would delete finished runs before each call.
      outs:
        - data/${item}: {persist: true}
        - reports/${item}/report.html: {persist: true}
        - reports/${item}/fronts.parquet: {persist: true}
        - reports/${item}/history.parquet: {persist: true}
        - reports/${item}/README.md: {persist: true, cache: false}
        - reports/${item}/figures: {persist: true, cache: false}
        - reports/${item}/tables: {persist: true, cache: false}
        - reports/${item}/runs.parquet: {persist: true, cache: false}
        - reports/${item}/tuning.parquet: {persist: true, cache: false}
        - reports/${item}/study.json: {persist: true, cache: false}
      metrics:
        - reports/${item}/metrics.json: {persist: true, cache: false}
      plots:
        - reports/${item}/plots/scores.csv:
            {persist: true, cache: false, template: bar_horizontal, x: score, y: case}

  # `dvc exp run`, `checkout` and `pull` delete the outputs of a study that is no longer the chosen
  # one, unless their dates have changed since DVC recorded them.
  keep:
    cmd: >-
      touch 'data/${study}'/prepared/* 'reports/${study}'/*.parquet 'reports/${study}/report.html'
    always_changed: true
    deps:
      - reports/${study}/metrics.json
