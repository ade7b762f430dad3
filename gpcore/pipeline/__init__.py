"""What joins studies and reports to Snakemake and DVC. Internal; see docs/architecture.md.

The rules ask `studies` for their inputs and params, and each of their jobs is one of `steps`.
"""
