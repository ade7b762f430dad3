# GPClassifier against the papers' methods and the usual classifiers. Needs the gplearn extra.
title: A short formula against the usual classifiers
seed: 1
splits: 5
runs: 1
datasets: [
  glass2, bupa, pima, german, australian, heart, wbc, wdbc, ripley, hastie, gaussian10,
  banknote, breast_cancer, thyroid, mammography, horse_colic, oil_spill, wheat_seeds, ecoli,
  wine_quality, adult, kdd99,
]

methods:
  gp:
    label: GPClassifier
    estimator: gpcore.GPClassifier
    overrides: &large
      adult: &balanced {splits: 1, params: {class_weight: balanced}}
      kdd99: *balanced
  vrm:
    label: VRM
    estimator: gpcore.VicinalGPClassifier
    params: {sigma2: cv}
    overrides:  # with 200 samples a row, each of these fits would take minutes
      mammography: &few_samples {params: {samples_per_row: 10}}
      wine_quality: *few_samples
      adult: &fewest_samples {splits: 1, params: {samples_per_row: 2, class_weight: balanced}}
      kdd99: *fewest_samples
  pgpc:
    label: PGPC
    estimator: gpcore.CoevolutionGPClassifier
    overrides:
      adult: {splits: 1}  # its subsets are balanced already
  logistic:
    label: Logistic regression
    estimator: sklearn.model_selection.GridSearchCV
    params:
      estimator: {estimator: sklearn.linear_model.LogisticRegression, params: {max_iter: 1000}}
      param_grid: {C: [0.001, 0.01, 0.1, 1, 10, 100]}
      scoring: accuracy
    overrides:
      adult: &balanced_logistic
        splits: 1
        seconds: 60
        params:
          param_grid: {C: [0.01, 1], class_weight: [balanced]}
          scoring: balanced_accuracy
          cv: 3
      kdd99: *balanced_logistic
  tree:
    label: Decision tree
    estimator: sklearn.model_selection.GridSearchCV
    params:
      estimator: {estimator: sklearn.tree.DecisionTreeClassifier, params: {}}
      param_grid: {max_leaf_nodes: [2, 4, 8, 16, 32, 64, 128, 256]}
      scoring: accuracy
    overrides:
      adult: &balanced_tree
        splits: 1
        seconds: 40
        params:
          param_grid: {max_leaf_nodes: [16, 64, 256], class_weight: [balanced]}
          scoring: balanced_accuracy
          cv: 3
      kdd99: *balanced_tree
  svm:
    label: RBF SVM
    estimator: sklearn.svm.SVC
    datasets: &all_but_kdd99 [
      glass2, bupa, pima, german, australian, heart, wbc, wdbc, ripley, hastie, gaussian10,
      banknote, breast_cancer, thyroid, mammography, horse_colic, oil_spill, wheat_seeds, ecoli,
      wine_quality, adult,
    ]
    overrides:
      adult: *balanced
  forest:
    label: Random forest
    estimator: sklearn.ensemble.RandomForestClassifier
    params: {n_estimators: 200}
    overrides: *large
  boosting:
    label: Gradient boosting
    estimator: sklearn.ensemble.HistGradientBoostingClassifier
    input: raw  # it handles categories and missing values itself
    overrides: *large
  gplearn:
    label: gplearn
    estimator: gplearn.genetic.SymbolicClassifier
    datasets: *all_but_kdd99
    seconds: 16
    overrides:
      adult: *balanced

metrics: [test_error, balanced_accuracy, auc, log_loss]
report:
  contest:
    method: gp
    held_out: [horse_colic, oil_spill, wheat_seeds, ecoli, wine_quality]
    groups:
      - title: Ni and Rockett's sets
        note: >-
          GPClassifier evolves a logistic sum of small terms. VRM is Ni and Rockett's GP, trained on
          noisy copies of the rows; PGPC is Lemczyk and Heywood's vote of formulas, trained on a few
          rows at a time; gplearn is another GP library, with its defaults.
        datasets: [glass2, bupa, pima, german, australian, heart, wbc, wdbc, ripley, hastie, gaussian10]
      - title: the further sets
        datasets: [
          banknote, breast_cancer, thyroid, mammography, horse_colic, oil_spill, wheat_seeds, ecoli,
          wine_quality,
        ]
      - title: Adult
        datasets: [adult]
        metric: balanced_accuracy
        note: >-
          On the two large sets, classes are weighted equally, and logistic regression and the tree
          search a smaller grid in three folds. The SVM and gplearn are left out on KDD99, where one
          fit would cost too much.
      - title: KDD99
        datasets: [kdd99]
        metric: balanced_accuracy
