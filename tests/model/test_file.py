"""The model file: what is saved comes back, and nothing else is accepted."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from gpcore.model import file
from gpcore.model.encoding import fit_encoding
from gpcore.model.file import read_model, save_model
from gpcore.model.reading import Reading
from tests.model.export.random_models import examples, numbers_model, random_case, seeds

VERSION_1 = Path(__file__).parent / "fixtures" / "model-v1.json"
TREE = ("scorers", 0, "rules", 0, "tree")


def edited(place, value):
    document = parent = json.loads(VERSION_1.read_bytes())
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    return json.dumps(document).encode()


def places(value, place=()):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield (*place, key)
        yield from places(value[key], (*place, key))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.json"


def test_version_1_still_predicts_the_same():
    rows = [(-7.0, "red", "1970-01-21"), (1.0, "blue", None), (None, "green", "1970-01-01")]
    model = read_model(VERSION_1).model
    features = model.encoding.transform(pd.DataFrame(rows))
    # Worked out from the definitions in docs/model-file.md.
    assert model.scores(features).tolist() == [[2, 0, 1.5], [-1, 1, -1.5], [-1, -1, 1.5]]
    assert [model.classes[i] for i in model.predict_index(features)] == ["low", "mid", "high"]


def test_a_version_1_model_is_saved_again_whole(path):
    model, estimator, params = read_model(VERSION_1)
    save_model(model, path, estimator=estimator, params=params)
    assert read_model(path) == (model, estimator, params)


@examples(50)
@given(seeds)
def test_a_model_comes_back_with_every_bit_and_type(path, random):
    model, _ = random_case(random, n_rows=2)
    save_model(model, path, estimator="E", params={"n": np.int64(3), "names": ("a", None)})
    saved = read_model(path)
    assert repr(saved.model) == repr(model)  # unlike ==, this tells 1 from 1.0 and True
    assert saved[1:] == ("E", {"n": 3, "names": ["a", None]})


def test_reading_rules_come_back_and_are_checked(path):
    reading = Reading("C\n", "comma", "day-first", "kg", "€", True, True, (("A", "a"),), ("?",))
    encoding = fit_encoding(pd.DataFrame({"c": ["a", "b"], "x": [1.0, 2.0]}))
    columns = encoding.columns[0].read_by(reading), encoding.columns[1].read_by(Reading())
    model = replace(numbers_model((0,)), encoding=replace(encoding, columns=columns))
    save_model(model, path, estimator="E", params={})
    assert read_model(path).model == model
    whole = path.read_text()
    for right, wrong, reason in [
        ('"comma"', '"dot"', 'reading.decimal must be "point" or'),
        ('["A", "a"]', '["A", "z"]', "does not end in a category"),
        ('"bounds"', '"limits"', "unknown key 'limits'"),
        ('"missing": 0', '"missing": 3', "profile.missing must be a whole number from 0 to 2"),
    ]:
        path.write_text(whole.replace(right, wrong))
        with pytest.raises(ValueError, match=reason):
            read_model(path)


def test_a_constant_that_lost_its_decimal_point_is_still_a_constant(path):
    path.write_bytes(edited(TREE, ["#0", 2, "mul"]))
    assert repr(read_model(path).model.scorers[0].rules[0].tree) == "mul(x0, 2.0)"


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "damaged"),
        (VERSION_1.read_bytes()[:-40], "cut short"),
        (b"\x80\x04\x95 a pickle", "not UTF-8"),
        (b"[1]", "not a gpcore model"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"format": 1, "format": 2}', "repeats a key"),
        (edited(("version",), 4), "version 4, and this gpcore reads up to version 3. Upgrade"),
        (edited(("extra",), 1), "unknown key 'extra'"),
        (edited(("params",), {"a": [[[[[[[[[1]]]]]]]]]}), "params is nested too deeply"),
        (edited(("classes",), ["a", "a", "b"]), "classes repeats a label"),
        (edited(("classes",), ["a", "b"]), "scorers must have 1 for 2 classes"),
        (edited(("classes", 0), "\ud800"), "classes[0] must be Unicode"),
        (edited(("columns", 0, "name"), "colour"), "columns repeats a name"),
        (edited(("features", 0, "column"), 3), "features[0].column must be a whole number from 0"),
        (edited(("features", 0, "kind"), "code"), 'features[0].kind must be "value" or "missing"'),
        (edited(("features", 0, "scale"), 0), "features[0].scale must be a number from 1e-100"),
        (edited(("features", 0, "fill"), float("nan")), "NaN, which is not a finite number"),
        (edited(("features", 0, "offset"), 10**400), "features[0].offset must be a number"),
        (edited(("features", 2, "category"), "green"), "is not a category of its column"),
        (edited(("scorers", 1, "link", "slope"), -1), "scorers[1].link.slope must be a number"),
        (edited((*TREE[:-1], "sign"), True), "sign must be 1 or -1"),
        (edited(TREE, []), "needs at least 1"),
        (edited(TREE, ["#5"]), "tree[0] is a feature that the file lacks"),
        (edited(TREE, ["#0", "add", "#0"]), "tree[1] has too few operands"),
        (edited(TREE, ["#0", "#0"]), "is not one whole tree"),
        (edited(TREE, ["#0", "print"]), 'tree[1] must be "add" or'),
        (edited(TREE, ["#0", "not"]), "tree has and, or or not of no condition"),
        (edited(("scorers", 1, "discounts"), [{"flag": "#0", "factor": 0.5}]), "kind missing"),
        (edited(("scorers", 1, "weights"), [0]), "weights[0] must be a whole number from 1 to"),
        (edited(("scorers", 1, "weights"), [1] * 9), "must have one for each rule of a vote"),
        (edited(TREE, [1e151]), "tree[0] must be a number"),
        (edited(TREE, ["#0"] + ["neg"] * 10_000), "the limit is 10,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_the_reason(path, content, reason):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=f"model.json: .*{re.escape(reason)}"):
        read_model(path)


def test_no_value_anywhere_may_change_its_shape(path):
    for place in places(json.loads(VERSION_1.read_bytes())):
        if place[0] != "params":
            for wrong in ({"a": 1}, [None]):
                path.write_bytes(edited(place, wrong))
                with pytest.raises(ValueError, match="Cannot load"):
                    read_model(path)


def test_absurd_sizes_are_refused(path, monkeypatch):
    with path.open("wb") as sparse:
        sparse.truncate(2**33)
    with pytest.raises(ValueError, match="over 64 MB"):
        read_model(path)
    path.unlink()
    monkeypatch.setattr(file, "MAX_NODES", 20)
    with pytest.raises(ValueError, match="over 20 nodes"):
        read_model(VERSION_1)


@pytest.mark.parametrize(
    ("model", "params"),
    [
        (numbers_model((float("nan"),)), {}),
        (replace(numbers_model((0,)), classes=(b"a", b"b")), {}),
        (numbers_model((0,)), {"callback": print}),
    ],
)
def test_what_could_not_be_loaded_is_not_saved(path, model, params):
    path.write_text("the old model")
    with pytest.raises(ValueError, match="Cannot save"):
        save_model(model, path, estimator="E", params=params)
    assert path.read_text() == "the old model"
