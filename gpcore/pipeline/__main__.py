"""`python -m gpcore.pipeline STEP [LOG]`: one job, whose arguments are JSON on standard input.

Warnings and tracebacks go to the log. What a user can put right also goes to the terminal.
"""

import gc
import json
import logging
import os
import sys

from gpcore.pipeline import steps
from gpcore.study.errors import StudyError


def main(step: str, log: str = "") -> None:
    layout = "%(asctime)s %(message)s"
    logging.basicConfig(filename=log or os.devnull, format=layout, encoding="utf-8")
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a full disk is reported once, by the write that matters
    logging.getLogger("gpcore").setLevel(logging.INFO)
    gc.set_threshold(100_000)  # imports make many objects, and hardly any garbage
    try:
        getattr(steps, step)(**json.load(sys.stdin))
    except Exception as error:
        logging.exception("The job failed.")
        if isinstance(error, StudyError):
            sys.exit(f"Error: {error}" + (f"\nThe log is {log}" if log else ""))
        raise
    gc.freeze()  # spares a last search for garbage as Python exits


if __name__ == "__main__":
    main(*sys.argv[1:])
