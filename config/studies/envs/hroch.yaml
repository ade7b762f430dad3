# HROCH needs an older scikit-learn than gpcore does, and an x86-64 CPU with AVX2.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip: [HROCH==1.4.12, numpy==2.4.6, pandas==2.3.3, scikit-learn==1.5.2, scipy==1.17.1]
