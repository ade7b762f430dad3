"""Studies: from a config file to tables of runs and a report. Internal; see docs/studies.md.

The Snakefile plans with `config`, `plan` and `schedule`, which import no numerical library. Each
of its jobs is one function of `steps`. What decides a run's result is in `run/`.
"""
