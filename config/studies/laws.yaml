# Who finds the rule that made the labels.
# Needs the contest extra, and conda on the path, with which Snakemake installs HROCH.
title: Finding the rule behind the labels
seed: 1
splits: 1
runs: 3
predictions: false
datasets: &all [
  law_heater, law_beam, law_gas, law_clearance, law_mean_pressure, law_stopping,
  law_distance, law_half_life, law_throw, law_alarm, law_loan, law_tolerance,
  rule_greenhouse, rule_parcel, rule_cable, rule_visa, rule_wear, rule_signs,
  rule_crowding, rule_watering,
]

methods:  # the rules are short in the columns' own units
  gp:
    label: GPClassifier
    estimator: gpcore.GPClassifier
  boosting:
    label: Gradient boosting
    estimator: sklearn.ensemble.HistGradientBoostingClassifier
    input: raw
  figs:
    label: FIGS
    estimator: sklearn.model_selection.GridSearchCV
    params:
      estimator: {estimator: imodels.FIGSClassifier, params: {}}
      param_grid: {max_rules: [6, 20]}
      scoring: accuracy
      cv: 3
    runs: 1
    seconds: 3
  tree:
    label: Decision tree
    estimator: sklearn.model_selection.GridSearchCV
    params:
      estimator: {estimator: sklearn.tree.DecisionTreeClassifier, params: {}}
      param_grid: {max_leaf_nodes: [2, 4, 8, 16, 32, 64, 128, 256]}
      scoring: accuracy
    runs: 1
  gplearn: &gplearn
    label: gplearn
    estimator: gplearn.genetic.SymbolicClassifier
    input: raw
    runs: 1
    seconds: 16
    datasets: &laws [  # it takes only numbers, and two classes
      law_heater, law_beam, law_gas, law_clearance, law_mean_pressure, law_stopping,
      law_distance, law_half_life, law_throw, law_alarm, law_loan, law_tolerance,
    ]
  gplearn_standardised:  # large values saturate its sigmoid
    <<: *gplearn
    label: gplearn (standardised)
    input: standardised
  hroch: &hroch  # a number of steps in place of its time limit, so that a seed gives one model
    label: HROCH
    estimator: HROCH.NonlinearLogisticRegressor
    environment: envs/hroch.yaml
    params: {time_limit: 0, iter_limit: 100000, random_state: null}
    input: raw
    runs: 1
    seconds: 3
    datasets: *laws
  hroch_standardised:
    <<: *hroch
    label: HROCH (standardised)
    input: standardised
    datasets: *all
  vrm:
    label: VRM
    estimator: gpcore.VicinalGPClassifier
    params: {sigma2: cv, samples_per_row: 10}
    runs: 1
    datasets: *laws

metrics: [test_error, fresh_error]
report:
  contest:
    method: gp
    caveat: >-
      These laws and rules are gpcore's own. gplearn, HROCH and VRM have one seed each and are not
      tuned. gplearn has its defaults, whose only operators are +, −, × and ÷, and HROCH searches
      for less than its default of 5 seconds.
    design: >-
      GPClassifier has its defaults. Its design was tuned on the twelve laws, and on rules of the same
      kinds as these eight.
    held_out: []
    groups:
      - title: the laws
        note: >-
          Each law labels 2,000 training rows, which have three columns of noise and 3% of wrong
          labels. The test rows are clean and come from ranges up to twice as wide, where only the
          law itself stays right. The fresh rows are clean and come from the training ranges.
          gplearn has its default population of 1,000 and 20 generations, and HROCH has 100,000 steps
          a class. Each runs once on the columns as they are, and once on standardised ones. VRM has
          10 samples a row in place of 200. FIGS and the tree choose their size by cross-validation,
          and boosting has its defaults.
        datasets: *laws
      - title: the rules
        note: >-
          These labels come from alarms, criteria, counts of signs, grades and an ordered list. Their
          rows are drawn as the laws' are. HROCH's default operators include no comparison. gplearn
          and VRM were not run.
        datasets: [
          rule_greenhouse, rule_parcel, rule_cable, rule_visa, rule_wear, rule_signs,
          rule_crowding, rule_watering,
        ]
