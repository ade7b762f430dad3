# What the two papers found, on generated data, in under a minute. It needs no network.
# These are none of the papers' real data sets, so the report passes no verdict on their claims.
title: What the two papers found
seed: 1
runs: 1
predictions: false
datasets:
  - {from: ripley, replications: 25, train_rows: 100}
  - {from: hastie, replications: 25, train_rows: 100}

methods:
  # Ni and Rockett: noisy copies of a few rows.
  erm:
    label: ERM
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    params: {sigma2: 0}
  vrm:
    label: VRM
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    sweep: {sigma2: [0.01, 0.1, 1]}
    tune: sigma2

  # Lemczyk and Heywood: a few well-chosen rows of many.
  pgpc: &large
    label: PGPC
    estimator: gpcore.CoevolutionGPClassifier
    datasets: [unbalanced]
    splits: 1
    runs: 10
  random:
    <<: *large
    label: Random
    estimator: gpcore.SubsetGPClassifier
    params: {sampling: random}
  regular:
    <<: *large
    label: Regular
    estimator: gpcore.SubsetGPClassifier
    params: {sampling: full}
    runs: 5  # each reads every row in every generation
    seconds: 4

metrics: [test_error, balanced_accuracy]
report:
  showcase: {dataset: ripley-n100, methods: [erm, vrm]}
  vicinal: {erm: erm, vrm: vrm}
  coevolution: {pgpc: pgpc, regular: regular, random: random}
