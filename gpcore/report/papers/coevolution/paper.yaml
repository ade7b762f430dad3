# What Lemczyk and Heywood print and claim, under this project's names for their data sets.
citation: >-
  M. Lemczyk and M. I. Heywood, "Training Binary GP Classifiers Efficiently: a
  Pareto-coevolutionary Approach" (EuroGP 2007)
# Table 3: medians over 30 runs, timed on a 2.6 GHz Pentium 4.
datasets:
  adult:
    pgpc: {score: 0.736611, seconds: 41.38}
    regular: {score: 0.611569, seconds: 1973.74}
    dss: {score: 0.526903, seconds: 11.29}
    random: {score: 0.527521, seconds: 3.63}
    cycling: {score: 0.520470, seconds: 3.46}
  kdd99:
    pgpc: {score: 0.918419, seconds: 56.97}
    regular: {score: 0.909291, seconds: 40347.74}
    dss: {score: 0.827497, seconds: 120.87}
    random: {score: 0.500000, seconds: 4.20}
    cycling: {score: 0.501884, seconds: 2.58}

# A study passes verdicts if the method in this role ran on so many of the data sets above.
role: pgpc
fewest_datasets: 1
matched: [kdd99]  # where Section 4 says that PGPC matches Regular; elsewhere it betters it

claims:
  betters:
    section: "4"
    statement: On {place}, PGPC betters Regular
    measure: &lead Its lead in median score
  matches:
    section: "4"
    statement: On {place}, PGPC matches Regular
    measure: *lead
  subsets:
    section: "5"
    statement: On {place}, PGPC beats the other ways of choosing a subset
    measure: Its least lead over DSS, Random and Cycling
  faster:
    section: "4"
    statement: On {place}, PGPC is faster than Regular
    measure: The ratio of median times
  grows:
    section: "4"
    statement: The speed-up grows with the data
    measure: The ratio of the two speed-ups
  avoids:
    section: "4"
    statement: On {place}, PGPC avoids degenerate classifiers
    measure: &chance Share of runs near chance
  dss:
    section: "4"
    statement: On {place}, DSS usually gives degenerate classifiers
    measure: *chance
  random:
    section: "4"
    statement: On {place}, Random usually gives degenerate classifiers
    measure: *chance
  cycling:
    section: "4"
    statement: On {place}, Cycling along the file usually gives degenerate classifiers
    measure: *chance
