# What Ni and Rockett print and claim, under this project's names for their data sets.
citation: >-
  J. Ni and P. Rockett, "Training Genetic Programming Classifiers by Vicinal-Risk Minimization"
# lowest_risk: Tables 3 and 5. best_on_test: Tables 4 and 6. plus and minus are W+ and W-.
datasets:
  glass2:
    lowest_risk: {erm: 0.290, vrm: 0.284, sigma2: 0.01, plus: 61.5, minus: 29.5, p: "0.26"}
    best_on_test: {erm: 0.247, vrm: 0.233, sigma2: 0.01, plus: 91, minus: 0, p: "< 0.01"}
  bupa:
    lowest_risk: {erm: 0.300, vrm: 0.292, sigma2: 0.001, plus: 92.5, minus: 12.5, p: "< 0.02"}
    best_on_test: {erm: 0.266, vrm: 0.259, sigma2: 0.001, plus: 105, minus: 0, p: "< 0.01"}
  pima:
    lowest_risk: {erm: 0.248, vrm: 0.236, sigma2: 1, plus: 91.5, minus: 13.5, p: "< 0.02"}
    best_on_test: {erm: 0.232, vrm: 0.221, sigma2: 0.1, plus: 91, minus: 0, p: "< 0.01"}
  german:
    lowest_risk: {erm: 0.272, vrm: 0.268, sigma2: 0.1, plus: 105.5, minus: 14.5, p: "< 0.01"}
    best_on_test: {erm: 0.257, vrm: 0.256, sigma2: 0.1, plus: 52, minus: 26, p: "0.30"}
  australian:
    lowest_risk: {erm: 0.143, vrm: 0.134, sigma2: 1, plus: 105, minus: 0, p: "< 0.01"}
    best_on_test: {erm: 0.130, vrm: 0.125, sigma2: 1, plus: 91, minus: 0, p: "< 0.01"}
  heart:
    lowest_risk: {erm: 0.194, vrm: 0.165, sigma2: 1, plus: 91.5, minus: 13.5, p: "< 0.02"}
    best_on_test: {erm: 0.167, vrm: 0.150, sigma2: 1, plus: 105, minus: 0, p: "< 0.01"}
  wbc:
    lowest_risk: {erm: 0.0339, vrm: 0.0311, sigma2: 0.1, plus: 42, minus: 3, p: "≤ 0.02"}
    best_on_test: {erm: 0.0289, vrm: 0.0257, sigma2: 0.1, plus: 69, minus: 9, p: "≤ 0.02"}
  wdbc: &wdbc
    lowest_risk: {erm: 0.0391, vrm: 0.0317, sigma2: 0.1, plus: 120, minus: 0, p: "< 0.01"}
    best_on_test: {erm: 0.0330, vrm: 0.0248, sigma2: 0.1, plus: 120, minus: 0, p: "< 0.01"}
  wdbc_builtin: *wdbc
  ripley:
    lowest_risk: {erm: 0.0877, vrm: 0.0607, sigma2: 0.1, plus: 75, minus: 3, p: "< 0.01"}
    best_on_test: {erm: 0.0720, vrm: 0.0523, sigma2: 0.1, plus: 76, minus: 2, p: "< 0.01"}
  hastie:
    lowest_risk: {erm: 0.302, vrm: 0.286, sigma2: 0.1, plus: 84.5, minus: 20.5, p: "< 0.05"}
    best_on_test: {erm: 0.268, vrm: 0.245, sigma2: 0.001, plus: 91, minus: 0, p: "< 0.01"}
  gaussian10:
    lowest_risk: {erm: 0.417, vrm: 0.391, sigma2: 1, plus: 97.5, minus: 7.5, p: "< 0.01"}
    best_on_test: {erm: 0.356, vrm: 0.348, sigma2: 0.1, plus: 66, minus: 12, p: "< 0.05"}
sigma2: 0.1  # the width that Section 4.1 finds best in Figure 4, and keeps for Figure 6

# A study passes verdicts if the method in this role ran on so many of the data sets above.
role: vrm
fewest_datasets: 6

claims:
  lower:
    section: "4.2"
    statement: Over the data sets, VRM has the lower test error
    measure: The typical gain over {place} problems
  most:
    section: "4.2"
    statement: Within most data sets, VRM is the better
    measure: &count Problems that VRM wins, of {place}
  all:
    section: "4.2"
    statement: In no data set is ERM the better
    measure: *count
  picking:
    section: "4.2"
    statement: Picking from the front by held-out error beats taking the lowest risk
    measure: Error saved on fresh rows, the mean of {place} problems
  steadier:
    section: "4.3"
    statement: VRM varies less from run to run
    measure: ERM's standard deviation over VRM's at the paper's σ², typical of {place} data sets
  correlation:
    section: "4.1"
    statement: Vicinal risk tracks test error more closely than empirical risk
    measure: Its rank correlation with test error at σ² = 0.1, less ERM's
  converge:
    section: "4.1"
    statement: ERM and VRM converge as the training set grows
    measure: The gain at σ² = 0.1 with {place}
  dip:
    section: "4.1"
    statement: A middling σ² beats ERM and the extremes
    measure: The least gain of σ² = 0.1 over ERM, {place}
