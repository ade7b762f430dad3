# Every method at full strength on built-in data, with few splits and runs. Needs no network.
# It is a tour: these are too few of the papers' data sets for the report to pass a verdict.
title: A quick tour of gpcore's methods
seed: 1
splits: 6
runs: 3
datasets: [wdbc_builtin, ripley, hastie, gaussian10, unbalanced]

methods:
  erm:
    label: ERM
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    params: {sigma2: 0}
    datasets: &small [wdbc_builtin, ripley, hastie, gaussian10]
  vrm:
    label: VRM
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    sweep: {sigma2: [0.001, 0.01, 0.1, 1]}
    tune: sigma2
    datasets: *small
  gp:
    label: GPClassifier
    estimator: gpcore.GPClassifier
    datasets: *small
    runs: 1
  logistic:
    label: Logistic regression
    estimator: sklearn.linear_model.LogisticRegression
    datasets: *small
    runs: 1
  forest:
    label: Random forest
    estimator: sklearn.ensemble.RandomForestClassifier
    params: {n_estimators: 200}
    datasets: *small
    runs: 1

  pgpc: &large
    label: PGPC
    estimator: gpcore.CoevolutionGPClassifier
    datasets: [unbalanced]
    splits: 1
    runs: 10
  literal:
    <<: *large
    label: PGPC (literal reading)
    params: {archive_parents: false, prune_newcomers: false}
  improved:
    <<: *large
    label: PGPC (three changes)
    params: {fit_threshold: true, fresh_rows: 200, tournament_size: 4}
  dss: &subset
    <<: *large
    label: DSS
    estimator: gpcore.SubsetGPClassifier
    params: {sampling: dss}
  regular:
    <<: *subset
    label: Regular
    params: {sampling: full}
    runs: 4
    seconds: 8
  random:
    <<: *subset
    label: Random
    params: {sampling: random}
  cycling:
    <<: *subset
    label: Cycling
    params: {sampling: cycling}
  balanced:
    <<: *subset
    label: Balanced
    params: {sampling: balanced}
  balanced_improved:
    <<: *subset
    label: Balanced (three changes)
    params: {sampling: balanced, fit_threshold: true, subset_size: 200, tournament_size: 4, vote: true}

  paper_pruning: &archives
    <<: *large
    label: The paper's pruning
    params: {record_history: true}
    auxiliary: true
  random_pruning:
    <<: *archives
    label: Random pruning
    params: {record_history: true, learner_pruning: random, point_pruning: random}

  fine_sweep:
    label: Finer sweep
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    sweep: {sigma2: [0, 0.001, 0.01, 0.1, 0.3, 1, 10]}
    datasets: [wdbc_builtin]
    runs: 1
    auxiliary: true
  random_trees: &stage
    label: random trees
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    params: {population_size: 6, max_evaluations: 6}
    sweep: {sigma2: [0, 0.01, 0.1, 1]}
    datasets: [hastie_small]
    splits: 1
    runs: 10
    auxiliary: true
  fully_trained:
    <<: *stage
    label: fully trained
    params: {}
    runs: 5

metrics: [test_error, balanced_accuracy]
comparisons: [[erm, vrm]]
report:
  vicinal:
    erm: erm
    vrm: vrm
    fine_sweep: fine_sweep
    stages: [random_trees, fully_trained]
    histograms: [wdbc_builtin, ripley]
  coevolution:
    pgpc: pgpc
    literal: literal
    improved: improved
    regular: regular
    dss: dss
    random: random
    cycling: cycling
    balanced: balanced
    balanced_improved: balanced_improved
    archives: [paper_pruning, random_pruning]
