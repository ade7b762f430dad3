# Ni and Rockett, "Training Genetic Programming Classifiers by Vicinal-Risk Minimization".
# docs/papers.md has the rule for each verdict. The rules and these numbers of runs are fixed first.
title: Does training on noisy copies of the rows give better GP classifiers?
seed: 2  # the verdict rules were written with the results of seed 1 in view
splits: 15
runs: 30
predictions: false
datasets: [glass2, bupa, pima, german, australian, heart, wbc, wdbc, ripley, hastie, gaussian10]

methods:
  # The paper's protocol.
  erm: &erm
    label: ERM
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    params: {sigma2: 0}
  vrm: &vrm
    label: VRM
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    sweep: {sigma2: [0.001, 0.01, 0.1, 1]}
    tune: sigma2

  # The same two on independent replications.
  erm_replicated:
    <<: *erm
    label: ERM, replicated
    datasets: &replicated
      - {from: ripley, replications: 60, train_rows: [25, 100, 400]}
      - {from: hastie, replications: 60, train_rows: [25, 100, 400]}
      - {from: gaussian10, replications: 60, train_rows: [25, 100, 400]}
      - {from: adult, replications: 60, train_rows: [25, 100, 400]}
      - {from: kdd99, replications: 60, train_rows: 100}
      - {from: mammography, replications: 25, train_rows: 100}
      - {from: wine_quality, replications: 20, train_rows: 100}
      - {from: banknote, replications: 13, train_rows: 50}
      - {from: german, replications: 10, train_rows: 50}
    overrides: &fewer_on_400  # where a replication costs twice as much, and varies less
      ripley-n400: {splits: 20}
      hastie-n400: {splits: 20}
      gaussian10-n400: {splits: 20}
      adult-n400: {splits: 20}
      ripley-n25: {splits: 40}
      hastie-n25: {splits: 40}
      gaussian10-n25: {splits: 40}
      adult-n25: {splits: 40}
    runs: 1
    auxiliary: true
  vrm_replicated:
    <<: *vrm
    label: VRM, replicated
    datasets: *replicated
    overrides: *fewer_on_400
    runs: 1
    auxiliary: true

  # Its Table 4, on new draws of its own size, with fresh rows to judge the pick by.
  erm_picking: &picking
    <<: *erm
    label: ERM, for picking
    datasets:
      - &halves {name: ripley_picks, from: ripley, replications: 1000, train_rows: 100,
        test_rows: 100, fresh_rows: 2000}
      - {<<: *halves, name: hastie_picks, from: hastie}
      - {<<: *halves, name: gaussian10_picks, from: gaussian10}
    runs: 1
    auxiliary: true
  vrm_picking:
    <<: *picking
    label: VRM, for picking
    params: {sigma2: 0.1}  # those of its Table 6
    overrides:
      hastie_picks-n100: {params: {sigma2: 0.001}}

  # Its Figure 5.
  fine_sweep:
    label: Finer sweep
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    sweep: {sigma2: [0, 0.0001, 0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10]}
    datasets: [wdbc]
    runs: 2
    auxiliary: true

  # Its Figures 3, 4 and 6. A budget equal to the population leaves the trees as they were drawn.
  random_trees: &stage
    label: random trees
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    params: &random {population_size: 6, max_evaluations: 6}
    sweep: &widths {sigma2: [0, 0.0001, 0.01, 0.1, 1]}
    datasets: [hastie_small, hastie_large]
    runs: 12
    auxiliary: true
  partly_trained:
    <<: *stage
    label: partly trained
    params: &partly {max_evaluations: 600}
    runs: 4
  fully_trained:
    <<: *stage
    label: fully trained
    params: {}
    runs: 4

  # What it concludes from those figures, on many training sets where it has one.
  random_replicated: &replicated_stage
    <<: *stage
    label: random trees, replicated
    sweep: {sigma2: [0, 0.1]}
    datasets:
      - &figures {name: hastie_figures, from: hastie, replications: 100, train_rows: 100}
    runs: 2
  partly_replicated:
    <<: *replicated_stage
    label: partly trained, replicated
    params: *partly
    runs: 1
  fully_replicated:
    <<: *replicated_stage
    label: fully trained, replicated
    params: {}
    sweep: {sigma2: [0, 0.0001, 0.1, 1]}
    datasets: [{<<: *figures, train_rows: [100, 1000]}]
    overrides:
      hastie_figures-n1000: {splits: 50}
    runs: 1

  # Our own questions: what the speed-ups cost, and variants that the paper did not try.
  jump_out: &variation
    label: Jump-out
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    params: {sigma2: 0.1, jump_out: 8}
    datasets: [ripley-n100, hastie-n100, gaussian10-n100]
    runs: 1
    auxiliary: true
  no_speed_ups:
    <<: *variation
    label: No speed-ups
    params: {sigma2: 0.1, early_exit: false, threshold_search: exact}
    splits: 40  # a run takes some 20 times as long
  local_widths:
    <<: *variation
    label: Local widths
    params: {sigma2: 0.1, vicinity: local}
  smoothness:
    <<: *variation
    label: Smoothness for size
    params: {sigma2: 0.1, complexity: smoothness}
    splits: 40

metrics: [test_error, balanced_accuracy]
report:
  vicinal:
    erm: erm
    vrm: vrm
    replicated_erm: erm_replicated
    replicated_vrm: vrm_replicated
    picking: [erm_picking, vrm_picking]
    fine_sweep: fine_sweep
    stages: [random_trees, partly_trained, fully_trained]
    replicated_stages: [random_replicated, partly_replicated, fully_replicated]
    histograms: [wdbc, ripley]
    speed_ups: [no_speed_ups, jump_out]
    variants: [local_widths, smoothness]
