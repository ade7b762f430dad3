# The numbers that the two papers print, under this project's names for their data sets.
vicinal:
  citation: >-
    J. Ni and P. Rockett, "Training Genetic Programming Classifiers by Vicinal-Risk Minimization"
  # shape: Table 2, as [rows, attributes].
  # lowest_risk: Tables 3 and 5. best_on_test: Tables 4 and 6. plus and minus are W+ and W-.
  datasets:
    glass2:
      shape: [163, 9]
      lowest_risk: {erm: 0.290, vrm: 0.284, sigma2: 0.01, plus: 61.5, minus: 29.5, p: "0.26"}
      best_on_test: {erm: 0.247, vrm: 0.233, sigma2: 0.01, plus: 91, minus: 0, p: "< 0.01"}
    bupa:
      shape: [345, 6]
      lowest_risk: {erm: 0.300, vrm: 0.292, sigma2: 0.001, plus: 92.5, minus: 12.5, p: "< 0.02"}
      best_on_test: {erm: 0.266, vrm: 0.259, sigma2: 0.001, plus: 105, minus: 0, p: "< 0.01"}
    pima:
      shape: [532, 7]
      lowest_risk: {erm: 0.248, vrm: 0.236, sigma2: 1, plus: 91.5, minus: 13.5, p: "< 0.02"}
      best_on_test: {erm: 0.232, vrm: 0.221, sigma2: 0.1, plus: 91, minus: 0, p: "< 0.01"}
    german:
      shape: [1000, 24]
      lowest_risk: {erm: 0.272, vrm: 0.268, sigma2: 0.1, plus: 105.5, minus: 14.5, p: "< 0.01"}
      best_on_test: {erm: 0.257, vrm: 0.256, sigma2: 0.1, plus: 52, minus: 26, p: "0.30"}
    australian:
      shape: [690, 14]
      lowest_risk: {erm: 0.143, vrm: 0.134, sigma2: 1, plus: 105, minus: 0, p: "< 0.01"}
      best_on_test: {erm: 0.130, vrm: 0.125, sigma2: 1, plus: 91, minus: 0, p: "< 0.01"}
    heart:
      shape: [270, 13]
      lowest_risk: {erm: 0.194, vrm: 0.165, sigma2: 1, plus: 91.5, minus: 13.5, p: "< 0.02"}
      best_on_test: {erm: 0.167, vrm: 0.150, sigma2: 1, plus: 105, minus: 0, p: "< 0.01"}
    wbc:
      shape: [683, 9]
      lowest_risk: {erm: 0.0339, vrm: 0.0311, sigma2: 0.1, plus: 42, minus: 3, p: "≤ 0.02"}
      best_on_test: {erm: 0.0289, vrm: 0.0257, sigma2: 0.1, plus: 69, minus: 9, p: "≤ 0.02"}
    wdbc: &wdbc
      shape: [569, 30]
      lowest_risk: {erm: 0.0391, vrm: 0.0317, sigma2: 0.1, plus: 120, minus: 0, p: "< 0.01"}
      best_on_test: {erm: 0.0330, vrm: 0.0248, sigma2: 0.1, plus: 120, minus: 0, p: "< 0.01"}
    wdbc_builtin: *wdbc
    ripley:
      shape: [200, 2]
      lowest_risk: {erm: 0.0877, vrm: 0.0607, sigma2: 0.1, plus: 75, minus: 3, p: "< 0.01"}
      best_on_test: {erm: 0.0720, vrm: 0.0523, sigma2: 0.1, plus: 76, minus: 2, p: "< 0.01"}
    hastie:
      shape: [200, 2]
      lowest_risk: {erm: 0.302, vrm: 0.286, sigma2: 0.1, plus: 84.5, minus: 20.5, p: "< 0.05"}
      best_on_test: {erm: 0.268, vrm: 0.245, sigma2: 0.001, plus: 91, minus: 0, p: "< 0.01"}
    gaussian10:
      shape: [200, 10]
      lowest_risk: {erm: 0.417, vrm: 0.391, sigma2: 1, plus: 97.5, minus: 7.5, p: "< 0.01"}
      best_on_test: {erm: 0.356, vrm: 0.348, sigma2: 0.1, plus: 66, minus: 12, p: "< 0.05"}
  correlation_sigma2: 0.1  # the width that Section 4.1 finds best, and keeps for Figure 6

coevolution:
  citation: >-
    M. Lemczyk and M. I. Heywood, "Training Binary GP Classifiers Efficiently: a
    Pareto-coevolutionary Approach" (EuroGP 2007)
  # Table 3: medians over 30 runs, timed on a 2.6 GHz Pentium 4.
  datasets:
    adult:
      pgpc: {score: 0.736611, seconds: 41.38}
      regular: {score: 0.611569, seconds: 1973.74}
      dss: {score: 0.526903, seconds: 11.29}
      random: {score: 0.527521, seconds: 3.63}
      cycling: {score: 0.520470, seconds: 3.46}
    kdd99:
      pgpc: {score: 0.918419, seconds: 56.97}
      regular: {score: 0.909291, seconds: 40347.74}
      dss: {score: 0.827497, seconds: 120.87}
      random: {score: 0.500000, seconds: 4.20}
      cycling: {score: 0.501884, seconds: 2.58}
