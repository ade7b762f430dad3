"""Where rows come from: the catalogue of public and generated data sets, and users' tables."""
