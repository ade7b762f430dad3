"""`python -m gpcore`."""

from gpcore.cli import main

main()
