"""The section on Ni and Rockett's paper: empirical risk (ERM) against vicinal risk (VRM)."""
