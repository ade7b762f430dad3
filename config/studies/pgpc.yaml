# Lemczyk and Heywood, "Training Binary GP Classifiers Efficiently: a Pareto-coevolutionary Approach".
title: Pareto coevolution on large, unbalanced data
seed: 1
row_order: file  # Cycling walks along it, and it gives each category its code
splits: 1
runs: 30
datasets: [adult, kdd99]

methods:
  pgpc:
    label: PGPC
    estimator: gpcore.CoevolutionGPClassifier
  literal:
    label: PGPC (literal reading)
    estimator: gpcore.CoevolutionGPClassifier
    params: {archive_parents: false, prune_newcomers: false}
  improved:
    label: PGPC (three changes)
    estimator: gpcore.CoevolutionGPClassifier
    params: {fit_threshold: true, fresh_rows: 200, tournament_size: 4}
  regular:
    label: Regular
    estimator: gpcore.SubsetGPClassifier
    params: {sampling: full}
    seconds: 8
    overrides:
      kdd99: {seconds: 35}
  dss:
    label: DSS
    estimator: gpcore.SubsetGPClassifier
    params: {sampling: dss}
  random:
    label: Random
    estimator: gpcore.SubsetGPClassifier
    params: {sampling: random}
  cycling:
    label: Cycling
    estimator: gpcore.SubsetGPClassifier
    params: {sampling: cycling}
  balanced:
    label: Balanced
    estimator: gpcore.SubsetGPClassifier
    params: {sampling: balanced}
  balanced_improved:
    label: Balanced (three changes)
    estimator: gpcore.SubsetGPClassifier
    params: {sampling: balanced, fit_threshold: true, subset_size: 200, tournament_size: 4, vote: true}

  # Recording takes time, so these are timed against the first of them and not against pgpc.
  paper_pruning: &archives
    label: The paper's pruning
    estimator: gpcore.CoevolutionGPClassifier
    params: {record_history: true}
    auxiliary: true
  random_pruning:
    <<: *archives
    label: Random pruning
    params: {record_history: true, learner_pruning: random, point_pruning: random}
  all_learners:
    <<: *archives
    label: Learners not pruned
    params: {record_history: true, learner_pruning: none}
    runs: 5  # each has hundreds of voters to score and store
    seconds: 5
    overrides:
      kdd99: {runs: 3, seconds: 30}
  all_points:
    <<: *archives
    label: Points not pruned
    params: {record_history: true, point_pruning: none}
  small_archives:
    <<: *archives
    label: Archives of 10
    params: {record_history: true, max_learners: 10, max_points: 10}
  large_archives:
    <<: *archives
    label: Archives of 100
    params: {record_history: true, max_learners: 100, max_points: 100}

metrics: [balanced_accuracy, test_error]
report:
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
    archives: [paper_pruning, random_pruning, all_learners, all_points, small_archives, large_archives]
