"""`python -m gpcore.pipeline.steps RULE OUTPUT LOG`: one job of a rule.

Imports take seconds, so a local pass shares them through a fork server. This module imports nothing
else until it knows that no server will do the job.
"""

import gc
import sys

from gpcore.pipeline import fork_server

if __name__ == "__main__":
    gc.set_threshold(100_000)  # imports make many objects, and hardly any garbage
    if sys.argv[1] == "--serve":
        fork_server.serve(*map(int, sys.argv[2:]))
    else:
        fork_server.hand_over()

    from gpcore.pipeline import work

    if sys.argv[1] == "--check":
        work.check()
    else:
        work.main(*sys.argv[1:])
    fork_server.has_succeeded = True
