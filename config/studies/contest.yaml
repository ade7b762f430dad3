# GPClassifier against the papers' methods and the usual classifiers.
# Needs the contest extra, and conda on the path, with which Snakemake installs HROCH.
title: A short formula against the usual classifiers
seed: 1
splits: 5
runs: 1
predictions: false
datasets: [
  horse_colic, oil_spill, wheat_seeds, ecoli, wine_quality,
  digits, twonorm, threenorm, ringnorm, waveform,
  glass2, bupa, pima, german, australian, heart, wbc, wdbc, ripley, hastie, gaussian10,
  banknote, breast_cancer, thyroid, mammography, adult, kdd99,
]

methods:
  gp:
    label: GPClassifier
    estimator: gpcore.GPClassifier
    overrides: &large
      adult: &balanced {params: {class_weight: balanced}}
      kdd99: {runs: 3, params: {class_weight: balanced}}  # it has one split
  vrm:
    label: VRM
    estimator: gpcore.VicinalGPClassifier
    params: {sigma2: cv}
    overrides:  # with 200 samples a row, each of these fits would take minutes
      mammography: &few_samples {params: {samples_per_row: 10}}
      wine_quality: *few_samples
      digits: *few_samples
      twonorm: *few_samples
      threenorm: *few_samples
      ringnorm: *few_samples
      waveform: *few_samples
      adult: {params: &fewest_samples {samples_per_row: 2, class_weight: balanced}}
      kdd99: {runs: 3, params: *fewest_samples}
  pgpc:  # its subsets are balanced already
    label: PGPC
    estimator: gpcore.CoevolutionGPClassifier
    row_order: each_run  # the order gives each category its code, on which its score turns
    overrides:
      kdd99: {runs: 3}
  ebm:
    label: EBM (cut down)
    estimator: interpret.glassbox.ExplainableBoostingClassifier
    # With its defaults it boosts for minutes on a table whose classes are well apart.
    params: &briefly {outer_bags: 2, learning_rate: 0.04, max_rounds: 1000, interactions: 10, n_jobs: 1}
    input: raw
    seconds: 3
    datasets: &small [
      horse_colic, oil_spill, wheat_seeds, ecoli, wine_quality,
      digits, twonorm, threenorm, ringnorm, waveform,
      glass2, bupa, pima, german, australian, heart, wbc, wdbc, ripley, hastie, gaussian10,
      banknote, breast_cancer, thyroid, mammography,
    ]
  ebm_balanced:  # EBM takes no class weights, so its cut-off moves to the rarer class's share
    label: EBM with a moved cut-off
    estimator: sklearn.model_selection.FixedThresholdClassifier
    params:
      estimator: {estimator: interpret.glassbox.ExplainableBoostingClassifier, params: *briefly}
      threshold: 0.25
      response_method: predict_proba
    input: raw
    seconds: 40
    datasets: [adult]
  figs:
    label: FIGS
    estimator: sklearn.model_selection.GridSearchCV
    params:
      estimator: {estimator: imodels.FIGSClassifier, params: {}}
      param_grid: {max_rules: [6, 20]}
      scoring: accuracy
      cv: 3
    seconds: 3
    datasets: [
      horse_colic, oil_spill, wheat_seeds, ecoli, wine_quality,
      digits, twonorm, threenorm, ringnorm, waveform,
      glass2, bupa, pima, german, australian, heart, wbc, wdbc, ripley, hastie, gaussian10,
      banknote, breast_cancer, thyroid, mammography, adult,
    ]
    overrides:
      adult:
        seconds: 30
        params:
          param_grid: {max_rules: [20], class_weight: [balanced]}
          scoring: balanced_accuracy
  logistic:
    label: Logistic regression
    estimator: sklearn.model_selection.GridSearchCV
    params:
      estimator: {estimator: sklearn.linear_model.LogisticRegression, params: {max_iter: 1000}}
      param_grid: {C: [0.001, 0.01, 0.1, 1, 10, 100]}
      scoring: accuracy
    overrides:
      adult:
        params: &balanced_logistic
          param_grid: {C: [0.01, 1], class_weight: [balanced]}
          scoring: balanced_accuracy
          cv: 3
      kdd99: {runs: 3, seconds: 60, params: *balanced_logistic}
  tree:
    label: Decision tree
    estimator: sklearn.model_selection.GridSearchCV
    params:
      estimator: {estimator: sklearn.tree.DecisionTreeClassifier, params: {}}
      param_grid: {max_leaf_nodes: [2, 4, 8, 16, 32, 64, 128, 256]}
      scoring: accuracy
    overrides:
      adult:
        params: &balanced_tree
          param_grid: {max_leaf_nodes: [16, 64, 256], class_weight: [balanced]}
          scoring: balanced_accuracy
          cv: 3
      kdd99: {runs: 3, seconds: 50, params: *balanced_tree}
  svm:
    label: RBF SVM
    estimator: sklearn.model_selection.GridSearchCV
    params:
      estimator: {estimator: sklearn.svm.SVC, params: {}}
      param_grid: {C: [1, 10, 100], gamma: [scale, 0.003, 0.3]}
      scoring: accuracy
      cv: 3
    datasets: *small
  forest:
    label: Random forest
    estimator: sklearn.ensemble.RandomForestClassifier
    params: {n_estimators: 200}
    overrides:
      adult: *balanced
      kdd99: {runs: 3, seconds: 40, params: {class_weight: balanced, n_estimators: 50}}
  boosting:
    label: Gradient boosting
    estimator: sklearn.ensemble.HistGradientBoostingClassifier
    input: raw  # it handles categories and missing values itself
    overrides: *large
  hroch:  # a number of steps in place of its time limit, so that a seed gives one model
    label: HROCH
    estimator: HROCH.NonlinearLogisticRegressor
    environment: envs/hroch.yaml
    params: {time_limit: 0, iter_limit: 100000, random_state: null}
    seconds: 3
    overrides:
      adult: *balanced
      kdd99: {runs: 3, seconds: 15, params: {class_weight: balanced}}

  # Short models of fixed sizes, to set beside the short members of GPClassifier's front. A study
  # records a front for two classes, so these run on the real tables that have two.
  short_tree:
    label: Small tree
    estimator: sklearn.tree.DecisionTreeClassifier
    sweep: {max_leaf_nodes: [4, 8, 16]}
    labels: {max_leaf_nodes=4: "Tree, 4 leaves", max_leaf_nodes=8: "Tree, 8 leaves", max_leaf_nodes=16: "Tree, 16 leaves"}
    auxiliary: true
    datasets: &two_classes [
      horse_colic, oil_spill, wine_quality,
      glass2, bupa, pima, german, australian, heart, wbc, wdbc, banknote, breast_cancer, mammography,
    ]
  short_figs:
    label: Small FIGS
    estimator: imodels.FIGSClassifier
    sweep: {max_rules: [3, 7, 15]}
    labels: {max_rules=3: "FIGS, 3 splits", max_rules=7: "FIGS, 7 splits", max_rules=15: "FIGS, 15 splits"}
    auxiliary: true
    datasets: *two_classes
  short_logistic:  # drops the attribute of least weight and fits again, until few are left
    label: Sparse logistic regression
    estimator: sklearn.feature_selection.RFE
    params:
      estimator: {estimator: sklearn.linear_model.LogisticRegression, params: {max_iter: 1000}}
    sweep: {n_features_to_select: [2, 4, 8]}
    labels:
      n_features_to_select=2: Logistic, 2 terms
      n_features_to_select=4: Logistic, 4 terms
      n_features_to_select=8: Logistic, 8 terms
    auxiliary: true
    datasets: *two_classes
  short_hroch:  # its programs have 32 instructions by default
    label: Short HROCH
    estimator: HROCH.NonlinearLogisticRegressor
    environment: envs/hroch.yaml
    params: {time_limit: 0, iter_limit: 50000, random_state: null}
    sweep: {code_settings: [{min_size: 4, max_size: 4}, {min_size: 8, max_size: 8}]}
    labels:
      'code_settings={"min_size": 4, "max_size": 4}': HROCH, 4 operations
      'code_settings={"min_size": 8, "max_size": 8}': HROCH, 8 operations
    auxiliary: true
    datasets: *two_classes

metrics: [test_error, balanced_accuracy, auc, log_loss]
report:
  contest:
    method: gp
    short: [short_logistic, short_hroch, short_figs, short_tree]
    caveat: >-
      To save time, EBM is cut down, HROCH searches for less than its default of 5 seconds, and VRM
      has fewer samples on the larger tables. The forest and boosting are not tuned.
    design: >-
      GPClassifier has its defaults. Its design was tuned on Ni and Rockett's eleven data sets, Adult,
      KDD99, the laws study, Friedman's problems, and ten tables that are not shipped. Banknote, Breast
      cancer, Thyroid and Mammography were not kept apart from that work, so they count as tuned on.
    held_out: [
      horse_colic, oil_spill, wheat_seeds, ecoli, wine_quality, digits,
      twonorm, threenorm, ringnorm, waveform,
    ]
    groups:
      - title: the held-out real tables
        datasets: [horse_colic, oil_spill, wheat_seeds, ecoli, wine_quality, digits]
        note: >-
          HROCH searches locally for a formula. It has 100,000 steps a class, in place of its 5 seconds.
          EBM is a boosted sum of curves and pairs. It averages 2 models where its default is 14, has
          10 pairs, and takes at most 1,000 rounds of longer steps, which may cost it some accuracy.
          VRM is Ni and Rockett's GP, with 10 samples a row in place of 200 on Digits and on tables of
          over 3,000 rows. PGPC is Lemczyk and Heywood's vote of formulas. It weights the classes
          equally, which test error does not reward. Cross-validation chooses among 9 settings of the
          SVM, 8 of the tree, 6 of logistic regression and 2 of FIGS, a sum of small trees.
      - title: the tuned-on real tables
        datasets: [
          glass2, bupa, pima, german, australian, heart, wbc, wdbc,
          banknote, breast_cancer, thyroid, mammography,
        ]
      - title: the held-out generated problems
        datasets: [twonorm, threenorm, ringnorm, waveform]
        note: These are Breiman's, which spread their signal over 20 or 21 attributes.
      - title: the tuned-on generated problems
        datasets: [ripley, hastie, gaussian10]
      - title: Adult
        datasets: [adult]
        metric: balanced_accuracy
        note: >-
          On Adult and KDD99, which are real and large, classes are weighted equally. EBM, cut down
          as above, takes no class weights, so its cut-off is moved instead. The grids are smaller, VRM has 2 samples a
          row, and the SVM would cost too much.
      - title: KDD99
        datasets: [kdd99]
        metric: balanced_accuracy
        note: >-
          KDD99 has one given test set, on which each method has three seeds. The forest has 50 trees
          in place of 200. EBM and FIGS would cost too much.
