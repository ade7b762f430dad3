"""`python -m gpcore.study STEP STUDY NAME [LOG]`: one job of the pipeline, as its rules call it.

Warnings and tracebacks go to the log. What a user can put right also goes to the terminal.
"""

import logging
import os
import sys

from gpcore.study.errors import StudyError
from gpcore.study.orders import order_path, read_order
from gpcore.study.steps import STEPS, log


def main(step: str, study: str, name: str, log_file: str = os.devnull) -> None:
    logging.basicConfig(filename=log_file, format="%(asctime)s %(message)s", encoding="utf-8")
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a full disk is reported once, by the write that matters
    log.setLevel(logging.INFO)
    try:
        STEPS[step](**read_order(order_path(study, step, name))["task"])
    except Exception as error:
        log.exception("The job failed.")
        if isinstance(error, StudyError):
            sys.exit(f"Error: {error}")
        raise


if __name__ == "__main__":
    main(*sys.argv[1:])
