# `dvc repro` runs the study chosen in config/config.yaml. Each study has stages and folders of its
# own, so dvc.lock keeps a record of every study that has been run.
#
# Outputs are `persist`, or DVC would delete finished runs before each stage. That is safe because
# their paths hold hashes of their settings, so Snakemake never takes an old file for a new one.
vars:
  - config/config.yaml
  # Through sh, since DVC uses the login shell, and fish and tcsh have no such default.
  - snakemake: sh -c 'exec snakemake --profile "\${SNAKEMAKE_PROFILE:-workflow/profiles/local}" "$@"' sh

stages:
  # Always changed, since keys also cover packages, methods' code and users' tables. It takes a
  # second. The later stages depend on its keys, and on the settings for the sake of `--dry`.
  keys:
    foreach: ["${study}"]
    do:
      cmd: "gpcore keys # --dry skips this, so it cannot know whether code or tables have changed"
      always_changed: true
      params:
        - config/config.yaml:
        - config/studies/${item}.yaml:
      outs:
        - data/${item}/keys

  # What an earlier stage made is named by a checksum under `params`, since `--dry` fails at a file
  # under `deps` that has yet to be made.
  prepare:
    foreach: ["${study}"]
    do:
      cmd:
        - ${snakemake} --until prepare
        - gpcore keys --sum prepared
      deps: &settings
        - config/config.yaml
        - config/studies/${item}.yaml
      params:
        - data/${item}/keys/prepare.json:
      outs:
        - data/${item}/raw: {persist: true}
        - data/${item}/prepared: {persist: true}
        - data/${item}/prepared.json

  evolve:
    foreach: ["${study}"]
    do:
      cmd:
        - ${snakemake} --until tune evolve
        - gpcore keys --sum runs
      deps: *settings
      params:
        - data/${item}/keys/evolve.json:
        - data/${item}/prepared.json:
      outs:
        - data/${item}/runs: {persist: true}
        - data/${item}/runs.json

  report:
    foreach: ["${study}"]
    do:
      # The check fails if the study was edited on the way, so that DVC records no wrong result.
      # `gpcore keys` also changes one date in each output. Otherwise, once another study is chosen,
      # `dvc checkout`, `pull` and `exp run` would delete this one's runs.
      cmd:
        - ${snakemake} all
        - gpcore keys --check
      deps: *settings
      params:
        - data/${item}/keys/report.json:
        - data/${item}/runs.json:
      outs:
        - data/${item}/results: {persist: true}
        - data/${item}/report: {persist: true}
        - reports/${item}/report.html: {persist: true}
        - reports/${item}/fronts.parquet: {persist: true}
        - reports/${item}/history.parquet: {persist: true}
        - reports/${item}/predictions.parquet: {persist: true}
        - reports/${item}/README.md: {persist: true, cache: false}
        - reports/${item}/figures: {persist: true, cache: false}
        - reports/${item}/tables: {persist: true, cache: false}
        - reports/${item}/runs.parquet: {persist: true, cache: false}
        - reports/${item}/tuning.parquet: {persist: true, cache: false}
        - reports/${item}/study.json: {persist: true, cache: false}
        - reports/${item}/metrics.json: {persist: true, cache: false}
      metrics:
        - reports/${item}/means: {persist: true, cache: false}
      plots:
        - reports/${item}/plots/scores.csv:
            {persist: true, cache: false, template: bar_horizontal, x: score, y: case}
