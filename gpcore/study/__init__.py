"""Studies: from a study file to tables of runs. Internal; see docs/studies.md.

`settings` reads the file, and `plan` says what it consists of and where each part is kept. Neither
imports a numerical library. `prepare`, `runs` and `results` do the work.
"""
