# The data sets that a study can name. To add one, add an entry here: docs/datasets.md lists the keys.

# Ni and Rockett's eleven

glass2:
  title: 2-Glass
  rows: 163
  credit: B. German (1987); UCI Machine Learning Repository, doi:10.24432/C5WW2P, CC BY 4.0
  positive: float
  files:
    - name: glass.data
      url: https://archive.ics.uci.edu/ml/machine-learning-databases/glass/glass.data
      sha256: dd67373f4baf2807345df02cbfef2093d342e61ad0d82a4fb79af43ef8ce449d
  layout:
    columns: [id, RI, Na, Mg, Al, Si, K, Ca, Ba, Fe, class]
    drop: [id]
    classes: {float: [1, 3], non-float: [2]}

bupa:
  title: BUPA
  rows: 345
  credit: BUPA Medical Research Ltd and R. S. Forsyth (1990); UCI Machine Learning Repository,
    doi:10.24432/C54G67, CC BY 4.0
  positive: "2"
  files:
    - name: bupa.data
      url: https://archive.ics.uci.edu/ml/machine-learning-databases/liver-disorders/bupa.data
      sha256: a166a3e7a6f4dc41aaaedc59a107e57d8adcaeb8821f0873d756982f1ea74c92
  layout:
    columns: [mcv, alkphos, sgpt, sgot, gammagt, drinks, selector]
    label: selector  # as in the paper, though it is the donor's train/test flag and no diagnosis

pima:
  title: PID
  rows: 532
  credit: US National Institute of Diabetes and Digestive and Kidney Diseases; as published with B.
    D. Ripley, Pattern Recognition and Neural Networks (1996)
  positive: "Yes"
  files:
    - name: pima.tr
      url: https://www.stats.ox.ac.uk/pub/PRNN/pima.tr
      sha256: ea06ed5472841b50104582d8a10dd82e584c06e75362f3de44d8eebc76f0e028
      checksum_of: values
      skip_lines: 1
    - name: pima.te
      url: https://www.stats.ox.ac.uk/pub/PRNN/pima.te
      sha256: ce1624db1f0b07522b51a5545e96859c590b6b855006a4bd2cc1642ae7ebbeb0
      checksum_of: values
      skip_lines: 1
  layout:
    columns: [npreg, glu, bp, skin, bmi, ped, age, class]
    separator: " "

german:
  title: German
  rows: 1000
  credit: H. Hofmann (1994); UCI Machine Learning Repository, doi:10.24432/C5NC77, CC BY 4.0
  positive: bad
  files:
    - name: german.data-numeric
      url: https://archive.ics.uci.edu/ml/machine-learning-databases/statlog/german/german.data-numeric
      sha256: 2752b044394958ab6dd193a0b56ca0f0b3a2d8bc7cb8c008e35a5e84bbec02f8
  layout:
    columns: [a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19,
      a20, a21, a22, a23, a24, class]
    separator: " "
    classes: {good: [1], bad: [2]}

australian:
  title: Australian
  rows: 690
  credit: R. Quinlan; UCI Machine Learning Repository, doi:10.24432/C59012, CC BY 4.0
  positive: "1"
  files:
    - name: australian.dat
      url: https://archive.ics.uci.edu/ml/machine-learning-databases/statlog/australian/australian.dat
      sha256: 3abe5af151afa50b999a9ba21cbc884e80d80a4050b716cf88b34a2e6ecb731c
  layout:
    columns: [a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, class]
    separator: " "

heart:
  title: Heart
  rows: 270
  credit: The Statlog project; UCI Machine Learning Repository, doi:10.24432/C57303, CC BY 4.0
  positive: present
  files:
    - name: heart.dat
      url: https://archive.ics.uci.edu/ml/machine-learning-databases/statlog/heart/heart.dat
      sha256: f5f3b4204c285bafadd85cb735f38b47689f2be7047feb172dcbeab648110bf9
  layout:
    columns: [age, sex, chest_pain, blood_pressure, cholesterol, blood_sugar, resting_ecg,
      max_heart_rate, exercise_angina, oldpeak, slope, vessels, thal, class]
    separator: " "
    classes: {absent: [1], present: [2]}

wbc:
  title: WBC
  rows: 683
  credit: W. Wolberg, University of Wisconsin Hospitals; UCI Machine Learning Repository,
    doi:10.24432/C5HP4Z, CC BY 4.0
  positive: malignant
  files:
    - name: breast-cancer-wisconsin.data
      url: https://archive.ics.uci.edu/ml/machine-learning-databases/breast-cancer-wisconsin/breast-cancer-wisconsin.data
      sha256: 402c585309c399237740f635ef9919dc512cca12cbeb20de5e563a4593f22b64
  layout:
    columns: [id, clump_thickness, size_uniformity, shape_uniformity, marginal_adhesion,
      epithelial_size, bare_nuclei, bland_chromatin, normal_nucleoli, mitoses, class]
    drop: [id]
    missing: "?"
    drop_incomplete: true
    classes: {benign: [2], malignant: [4]}

wdbc:
  title: WDBC
  rows: 569
  credit: &wdbc W. Wolberg, O. Mangasarian, N. Street and W. Street (1993); UCI Machine Learning
    Repository, doi:10.24432/C5DW2B, CC BY 4.0
  positive: malignant
  files:
    - name: wdbc.data
      url: https://archive.ics.uci.edu/ml/machine-learning-databases/breast-cancer-wisconsin/wdbc.data
      sha256: d606af411f3e5be8a317a5a8b652b425aaf0ff38ca683d5327ffff94c3695f4a
  layout:
    columns: [id, class, mean_radius, mean_texture, mean_perimeter, mean_area, mean_smoothness,
      mean_compactness, mean_concavity, mean_concave_points, mean_symmetry, mean_fractal_dimension,
      radius_error, texture_error, perimeter_error, area_error, smoothness_error, compactness_error,
      concavity_error, concave_points_error, symmetry_error, fractal_dimension_error, worst_radius,
      worst_texture, worst_perimeter, worst_area, worst_smoothness, worst_compactness,
      worst_concavity, worst_concave_points, worst_symmetry, worst_fractal_dimension]
    drop: [id]
    classes: {benign: [B], malignant: [M]}

ripley:
  title: Ripley
  credit: Generated, after B. D. Ripley, Pattern Recognition and Neural Networks (1996)
  positive: "1"
  sample: {problem: ripley, seed: 1, rows: [100, 100]}

hastie:
  title: Hastie
  credit: &hastie Generated, after T. Hastie, R. Tibshirani and J. Friedman, The Elements of
    Statistical Learning (2009)
  positive: "1"
  sample: {problem: hastie, seed: 2, rows: [100, 100]}

gaussian10:
  title: 10D-Gaussian
  credit: Generated, after J. Ni and P. Rockett
  positive: "1"
  sample: {problem: gaussian10, seed: 3, rows: [100, 100]}

# Lemczyk and Heywood's two

adult:
  title: Adult
  rows: 45222
  credit: B. Becker and R. Kohavi (1996); UCI Machine Learning Repository, doi:10.24432/C5XW20, CC
    BY 4.0
  positive: ">50K"
  split: 0.75
  files:
    - name: adult.data
      url: https://archive.ics.uci.edu/ml/machine-learning-databases/adult/adult.data
      sha256: 5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d
    - name: adult.test
      url: https://archive.ics.uci.edu/ml/machine-learning-databases/adult/adult.test
      sha256: a2a9044bc167a35b2361efbabec64e89d69ce82d9790d2980119aac5fd7e9c05
      skip_lines: 1
  layout:
    columns: [age, workclass, fnlwgt, education, education_num, marital_status, occupation,
      relationship, race, sex, capital_gain, capital_loss, hours_per_week, native_country, class]
    text: [workclass, education, marital_status, occupation, relationship, race, sex,
      native_country]
    missing: "?"
    drop_incomplete: true
    classes: {"<=50K": ["<=50K", "<=50K."], ">50K": [">50K", ">50K."]}

kdd99:
  title: KDD99
  rows: 805050
  credit: S. Stolfo, W. Fan, W. Lee, A. Prodromidis and P. Chan (1999); UCI Machine Learning
    Repository, doi:10.24432/C51C7N, CC BY 4.0
  positive: normal
  split: fixed
  files:
    - name: kddcup.data_10_percent.gz
      url: https://ndownloader.figshare.com/files/5976042
      sha256: f8c8267ebcd9c0ed1fd7d6277fe5bfff8732e9b7db8e61b873542b2a534b6f9a
      checksum_of: decompressed
    - name: corrected.gz
      url: https://archive.ics.uci.edu/ml/machine-learning-databases/kddcup99-mld/corrected.gz
      sha256: 547dfb9c0f0dc1d9944219ec79e851191faebaeb8acbfa1cd171c418397052a4
      checksum_of: decompressed
      test: true
  layout:
    columns: [duration, protocol_type, service, flag, src_bytes, dst_bytes, land, wrong_fragment,
      urgent, hot, num_failed_logins, logged_in, num_compromised, root_shell, su_attempted,
      num_root, num_file_creations, num_shells, num_access_files, num_outbound_cmds, is_host_login,
      is_guest_login, count, srv_count, serror_rate, srv_serror_rate, rerror_rate, srv_rerror_rate,
      same_srv_rate, diff_srv_rate, srv_diff_host_rate, dst_host_count, dst_host_srv_count,
      dst_host_same_srv_rate, dst_host_diff_srv_rate, dst_host_same_src_port_rate,
      dst_host_srv_diff_host_rate, dst_host_serror_rate, dst_host_srv_serror_rate,
      dst_host_rerror_rate, dst_host_srv_rerror_rate, class]
    text: [protocol_type, service, flag]
    classes: {normal: [normal.]}
    other_class: attack

# Nine more, for the contest, from J. Brownlee's collection

banknote:
  title: Banknote
  rows: 1372
  credit: V. Lohweg
  positive: "1"
  files:
    - name: banknote_authentication.csv
      url: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/banknote_authentication.csv
      sha256: d0539aaed2139ba7a587b3e34fb345ce503ff7d5d33dbf9912d8e195ce425cb9
  layout:
    columns: [variance, skewness, curtosis, entropy, class]

breast_cancer:
  title: Breast cancer (Ljubljana)
  rows: 286
  credit: M. Zwitter and M. Soklic, Institute of Oncology, Ljubljana
  positive: recurrence-events
  files:
    - name: breast-cancer.csv
      url: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/breast-cancer.csv
      sha256: 4523656d14e91168a602301490a8c89674a9b14384c29a5f652ba1a2bec844a9
  layout:
    columns: [age, menopause, tumor_size, inv_nodes, node_caps, deg_malig, breast, breast_quad,
      irradiat, class]
    text: [age, menopause, tumor_size, inv_nodes, node_caps, deg_malig, breast, breast_quad,
      irradiat]
    quote: "'"
    missing: nan

thyroid:
  title: Thyroid
  rows: 215
  credit: D. Coomans
  files:
    - name: new-thyroid.csv
      url: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/new-thyroid.csv
      sha256: b1e244cdb7764210cfbf2888c47a4a558c36acd3c5e25452c0255c09c0b2c0a0
  layout:
    columns: [t3_resin, thyroxin, triiodothyronine, tsh, tsh_change, class]
    classes: {normal: [1], hyper: [2], hypo: [3]}

mammography:
  title: Mammography
  rows: 11183
  credit: K. Woods et al. (1993)
  positive: "1"
  files:
    - name: mammography.csv
      url: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/mammography.csv
      sha256: 7d3dea3f075f30bbdbb8980e7725684059b4fe3d0f850fadd0f635f6993d8730
  layout:
    columns: [a1, a2, a3, a4, a5, a6, class]
    quote: "'"

horse_colic:
  title: Horse colic
  rows: 300
  credit: M. McLeish and M. Cecile
  positive: surgical
  files:
    - name: horse-colic.csv
      url: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/horse-colic.csv
      sha256: 6ea4b4e9819f56dd021bea06d4a56c711825d0e6e33bc0cfc183f054fc4256d6
  layout:
    columns: [surgery, age, hospital_number, rectal_temperature, pulse, respiratory_rate,
      extremity_temperature, peripheral_pulse, mucous_membranes, capillary_refill, pain,
      peristalsis, abdominal_distension, nasogastric_tube, nasogastric_reflux, reflux_ph, feces,
      abdomen, packed_cell_volume, total_protein, abdominocentesis_appearance,
      abdominocentesis_protein, outcome, class, lesion_1, lesion_2, lesion_3, pathology_data]
    drop: [hospital_number, outcome, lesion_1, lesion_2, lesion_3, pathology_data]
    missing: "?"
    classes: {surgical: [1], non-surgical: [2]}

oil_spill:
  title: Oil spill
  rows: 937
  credit: M. Kubat, R. Holte and S. Matwin (1998)
  positive: "1"
  files:
    - name: oil-spill.csv
      url: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/oil-spill.csv
      sha256: acd090bfa475d6247183c53683a344235136e4e9133d99259ae7fe692870c0f0
  layout:
    columns: [patch, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17,
      a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, a34, a35, a36,
      a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48, class]
    drop: [patch]

wheat_seeds:
  title: Wheat seeds
  rows: 210
  credit: M. Charytanowicz et al.
  files:
    - name: wheat-seeds.csv
      url: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/wheat-seeds.csv
      sha256: 8dbd1853a4439afc113cfe07f290422c7ce3fe48745d71f3f7eaa027cd38fd6e
  layout:
    columns: [area, perimeter, compactness, kernel_length, kernel_width, asymmetry, groove_length,
      class]

ecoli:
  title: E. coli
  rows: 336
  credit: K. Nakai
  files:
    - name: ecoli.csv
      url: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/ecoli.csv
      sha256: 26836c66779f5ce2b0c4d21c0667dcfb89f2a408e3cdac7e38dbc63e0abd5691
  layout:
    columns: [mcg, gvh, lip, chg, aac, alm1, alm2, class]

wine_quality:
  title: Wine quality (white)
  rows: 4898
  credit: P. Cortez et al. (2009)
  positive: good
  files:
    - name: winequality-white.csv
      url: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/winequality-white.csv
      sha256: 659d419fff887f225bf977d20520bb64a64cae203e460087f809721d4430ba27
  layout:
    columns: [fixed_acidity, volatile_acidity, citric_acid, residual_sugar, chlorides,
      free_sulfur_dioxide, total_sulfur_dioxide, density, pH, sulphates, alcohol, quality]
    label: quality
    classes: {bad: [3, 4, 5], good: [6, 7, 8, 9]}

# Further sets that need no download

wdbc_builtin:
  title: WDBC
  rows: 569
  credit: *wdbc
  positive: malignant
  scikit_learn: breast_cancer

unbalanced:
  title: Unbalanced
  credit: Generated by gpcore
  positive: "1"
  split: 0.75
  sample: {problem: unbalanced, seed: 4, rows: [45000, 5000]}

hastie_small:
  title: Hastie, 50 rows a class
  credit: *hastie
  positive: "1"
  split: fixed
  sample: {problem: hastie, seed: 5, rows: [50, 50], test_rows: [10000, 10000]}

hastie_large:
  title: Hastie, 500 rows a class
  credit: *hastie
  positive: "1"
  split: fixed
  sample: {problem: hastie, seed: 6, rows: [500, 500], test_rows: [10000, 10000]}

hastie_100:
  title: Hastie, samples of 100
  credit: *hastie
  positive: "1"
  split: 0.01
  sample: {problem: hastie, seed: 7, rows: [5000, 5000]}

hastie_1000:
  title: Hastie, samples of 1,000
  credit: *hastie
  positive: "1"
  split: 0.1
  sample: {problem: hastie, seed: 8, rows: [5000, 5000]}

digits:
  title: Digits
  rows: 1797
  credit: E. Alpaydin and C. Kaynak (1998); UCI Machine Learning Repository, as bundled with
    scikit-learn
  scikit_learn: digits

twonorm:
  title: Twonorm
  <<: &breiman
    credit: Generated, after L. Breiman, Bias, Variance, and Arcing Classifiers (1996)
    positive: "1"
  sample: {problem: twonorm, seed: 30, rows: [2000, 2000]}

threenorm:
  title: Threenorm
  <<: *breiman
  sample: {problem: threenorm, seed: 31, rows: [2000, 2000]}

ringnorm:
  title: Ringnorm
  <<: *breiman
  sample: {problem: ringnorm, seed: 32, rows: [2000, 2000]}

waveform:
  title: Waveform
  credit: Generated, after L. Breiman, J. Friedman, R. Olshen and C. Stone, Classification and
    Regression Trees (1984)
  sample: {problem: waveform, seed: 33, rows: [1300, 1300, 1300]}

# Known rules, from gpcore/datasets/laws.py

law_heater:
  title: Heater
  <<: &law
    credit: Generated by gpcore
    positive: "1"
    split: fixed
  sample: {problem: heater, seed: 10, rows: [1000, 1000], test_rows: [5000, 5000]}

law_beam:
  title: Beam
  <<: *law
  sample: {problem: beam, seed: 11, rows: [1000, 1000], test_rows: [5000, 5000]}

law_gas:
  title: Gas
  <<: *law
  sample: {problem: gas, seed: 12, rows: [1000, 1000], test_rows: [5000, 5000]}

law_clearance:
  title: Clearance
  <<: *law
  sample: {problem: clearance, seed: 13, rows: [1000, 1000], test_rows: [5000, 5000]}

law_mean_pressure:
  title: Mean pressure
  <<: *law
  sample: {problem: mean_pressure, seed: 14, rows: [1000, 1000], test_rows: [5000, 5000]}

law_stopping:
  title: Stopping distance
  <<: *law
  sample: {problem: stopping, seed: 15, rows: [1000, 1000], test_rows: [5000, 5000]}

law_distance:
  title: Distance
  <<: *law
  sample: {problem: distance, seed: 16, rows: [1000, 1000], test_rows: [5000, 5000]}

law_half_life:
  title: Half-life
  <<: *law
  sample: {problem: half_life, seed: 17, rows: [1000, 1000], test_rows: [5000, 5000]}

law_throw:
  title: Throw
  <<: *law
  sample: {problem: throw, seed: 18, rows: [1000, 1000], test_rows: [5000, 5000]}

law_alarm:
  title: Alarm
  <<: *law
  sample: {problem: alarm, seed: 19, rows: [1000, 1000], test_rows: [5000, 5000]}

law_loan:
  title: Loan
  <<: *law
  sample: {problem: loan, seed: 20, rows: [1000, 1000], test_rows: [5000, 5000]}

law_tolerance:
  title: Tolerance
  <<: *law
  sample: {problem: tolerance, seed: 21, rows: [1000, 1000], test_rows: [5000, 5000]}

rule_greenhouse:
  title: Greenhouse
  <<: *law
  sample: {problem: greenhouse, seed: 40, rows: [1000, 1000], test_rows: [5000, 5000]}

rule_parcel:
  title: Parcel
  <<: *law
  sample: {problem: parcel, seed: 41, rows: [1000, 1000], test_rows: [5000, 5000]}

rule_cable:
  title: Cable
  <<: *law
  sample: {problem: cable, seed: 42, rows: [1000, 1000], test_rows: [5000, 5000]}

rule_visa:
  title: Visa
  <<: *law
  sample: {problem: visa, seed: 43, rows: [1000, 1000], test_rows: [5000, 5000]}

rule_wear:
  title: Wear
  <<: *law
  sample: {problem: wear, seed: 44, rows: [1000, 1000], test_rows: [5000, 5000]}

rule_signs:
  title: Signs
  <<: *law
  sample: {problem: signs, seed: 45, rows: [1000, 1000], test_rows: [5000, 5000]}

rule_crowding:
  title: Crowding
  credit: Generated by gpcore
  split: fixed
  sample: {problem: crowding, seed: 46, rows: [500, 500, 500, 500], test_rows: [2500, 2500, 2500, 2500]}

rule_watering:
  title: Watering
  credit: Generated by gpcore
  split: fixed
  sample: {problem: watering, seed: 47, rows: [500, 500, 500, 500], test_rows: [2500, 2500, 2500, 2500]}
