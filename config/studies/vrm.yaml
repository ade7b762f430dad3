# Ni and Rockett, "Training Genetic Programming Classifiers by Vicinal-Risk Minimization".
title: Does training on noisy copies of the rows give better GP classifiers?
seed: 1
splits: 15
runs: 30
predictions: false
datasets: [glass2, bupa, pima, german, australian, heart, wbc, wdbc, ripley, hastie, gaussian10]

methods:
  erm:
    label: ERM
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    params: {sigma2: 0}
  vrm:
    label: VRM
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    sweep: &widths {sigma2: [0.001, 0.01, 0.1, 1]}
    tune: sigma2

  # What VRM's speed-ups do to its results.
  no_speed_ups: &variation
    label: No speed-ups
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    params: {early_exit: false, threshold_search: exact}
    sweep: *widths
    splits: 5  # a run takes some 25 times as long
    runs: 1
    auxiliary: true
  jump_out:
    <<: *variation
    label: Jump-out
    params: {jump_out: 8}
    splits: 15
    runs: 5

  # Our own questions: variants that the paper did not try.
  local_widths:
    <<: *variation
    label: Local widths
    params: {vicinity: local}
    splits: 15
    runs: 3
  smoothness:
    label: Smoothness for size
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    params: {sigma2: 0.1, complexity: smoothness}
    runs: 3  # at one width, since a run takes some 6 times as long
    auxiliary: true

  # The paper's Figure 5.
  fine_sweep:
    label: Finer sweep
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    sweep: {sigma2: [0, 0.0001, 0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10]}
    datasets: [wdbc]
    runs: 3
    auxiliary: true

  # Its Figures 3, 4 and 6. A budget equal to the population leaves the trees as they were drawn.
  random_trees: &stage
    label: random trees
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    params: {population_size: 6, max_evaluations: 6}
    sweep: {sigma2: [0, 0.0001, 0.01, 0.1, 1]}
    datasets: [hastie_100, hastie_1000]
    splits: 10  # training samples, whose number gives the claims on these figures an interval
    runs: 12
    auxiliary: true
  partly_trained:
    <<: *stage
    label: partly trained
    params: {max_evaluations: 600}
    runs: 4
  fully_trained:
    <<: *stage
    label: fully trained
    params: {}
    runs: 4

metrics: [test_error, balanced_accuracy]
report:
  vicinal:
    erm: erm
    vrm: vrm
    speed_ups: [no_speed_ups, jump_out]
    variants: [local_widths, smoothness]
    fine_sweep: fine_sweep
    stages: [random_trees, partly_trained, fully_trained]
    histograms: [wdbc, ripley]
