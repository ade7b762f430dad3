"""The section on Lemczyk and Heywood's paper: Pareto coevolution (PGPC) and its baselines."""
