"""What joins studies and reports to Snakemake and DVC. Internal; see docs/architecture.md."""
