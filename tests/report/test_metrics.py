import json

from gpcore.report.metrics import write_means


def test_each_variant_gets_a_file_of_means_whatever_its_name(tmp_path):
    scores = {"one": {"a[p=../x]": 0.1, "a[p=..?x]": 0.2}, "two": {"a[p=../x]": 0.3}}
    write_means({"test_error": scores}, tmp_path)
    means = sorted(tuple(json.loads(p.read_text()).values()) for p in tmp_path.iterdir())
    assert means == [(1, 0.2), (2, 0.2)]
