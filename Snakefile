# Runs the study named in config/config.yaml, or by `--config study=NAME`. See docs/studies.md.
#
# Each path under data/ holds a key, a hash of all that decides the file. So a file that exists is
# valid whatever its date, and inputs are `ancient`. `publish` copies the outcome to fixed names.


include: "workflow/rules/internals.smk"


from gpcore.pipeline.studies import Studies
from gpcore.study.settings.config import config_file


configfile: str(config_file())


STUDIES = Studies(config, ROOT, alone=HAS_OWN_CONFIG, server=SERVER)
REPORT = STUDIES.folder  # for rules of your own


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/runs.smk"
include: "workflow/rules/report.smk"


rule all:
    """The whole study, ending in reports/STUDY."""
    default_target: True
    input:
        all_data,
        exactly(REPORT / file for file in RESULT_FILES + REPORT_FILES),
    localrule: True


rule results:
    """The result tables, without a report."""
    input:
        all_data,
        exactly(REPORT / file for file in RESULT_FILES),
    localrule: True
