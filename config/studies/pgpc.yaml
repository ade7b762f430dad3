# Lemczyk and Heywood, "Training Binary GP Classifiers Efficiently: a Pareto-coevolutionary Approach".
title: Pareto coevolution on large, unbalanced data
seed: 1
row_order: each_run  # the order gives each category its code, so every run has other codes
predictions: false
splits: 1
runs: 30
datasets: [adult, kdd99]

methods:
  pgpc: &pgpc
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
    seconds: 2
    overrides:
      kdd99: {seconds: 10}
  dss:
    label: DSS
    estimator: gpcore.SubsetGPClassifier
    params: {sampling: dss}
  random:
    label: Random
    estimator: gpcore.SubsetGPClassifier
    params: {sampling: random}
  cycling: &cycling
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

  # The paper's Cycling walks along the file's own order, so it is judged in that order.
  pgpc_file:
    <<: [&in_file_order {row_order: file, auxiliary: true}, *pgpc]
    label: PGPC, file order
  cycling_file: {<<: [*in_file_order, *cycling], label: "Cycling, file order"}

  # Our own question: the two papers together, with vicinal samples as the points.
  vicinal_points: &vicinal
    label: Vicinal points
    estimator: gpcore.CoevolutionGPClassifier
    params: {sigma2: 0.01}
    auxiliary: true
  local_points:
    <<: *vicinal
    label: Vicinal points, local widths
    params: {sigma2: 0.01, vicinity: local}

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
    file_order: {pgpc: pgpc_file, cycling: cycling_file}
    variants: [vicinal_points, local_points]
    archives: [paper_pruning, random_pruning, all_points, small_archives, large_archives]
