# Who finds the rule that made the labels. Needs the gplearn extra, and no download.
title: Finding the rule behind the labels
seed: 1
splits: 1
runs: 3
predictions: false
datasets: &all [
  law_heater, law_beam, law_gas, law_clearance, law_mean_pressure, law_stopping,
  law_distance, law_half_life, law_throw, law_alarm, law_loan, law_tolerance,
]

methods:  # the rules are short in the columns' own units
  gp:
    label: GPClassifier
    estimator: gpcore.GPClassifier
  boosting:
    label: Gradient boosting
    estimator: sklearn.ensemble.HistGradientBoostingClassifier
    input: raw
  gplearn: &gplearn
    label: gplearn
    estimator: gplearn.genetic.SymbolicClassifier
    input: raw
    runs: 1
    seconds: 16
  gplearn_standardised:  # large values saturate its sigmoid
    <<: *gplearn
    label: gplearn (standardised)
    input: standardised
  vrm:
    label: VRM
    estimator: gpcore.VicinalGPClassifier
    params: {sigma2: cv, samples_per_row: 10}
    runs: 1

metrics: [test_error, fresh_error]
report:
  contest:
    method: gp
    design: >-
      The rules are gpcore's own, and GPClassifier's design was tuned on them. It was also tuned on
      Ni and Rockett's eleven tables, Adult, KDD99, Friedman's problems, and ten development tables
      that are not shipped.
    held_out: []
    groups:
      - title: the twelve rules
        note: >-
          Each rule labels 2,000 training rows, which have three columns of noise and 3% of wrong
          labels. The test rows are clean and come from ranges up to twice as wide, where only the
          rule itself stays right. The fresh rows are clean and come from the training ranges.
          The other methods have their defaults, but VRM has 10 samples a row.
        datasets: *all
