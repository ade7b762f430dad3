import subprocess
import sys
from dataclasses import replace

import pytest
import yaml

from gpcore.datasets.catalogue import load_catalogue

FILE = {"name": "a.csv", "url": "http://127.0.0.1/a.csv", "sha256": "0"}
ENTRY = {"title": "A", "credit": "B", "files": [FILE], "layout": {"columns": ["x", "class"]}}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"postive": "yes"}, "unexpected key 'postive'"),
        ({"split": "thirds"}, "split must be"),
        ({"split": 75}, "split must be"),
        ({"split": "fixed"}, "test file"),
        ({"files": [{**FILE, "test": True}]}, "test file"),
        ({"files": []}, "needs one of"),
        ({"files": [{**FILE, "checksum_of": "md5"}]}, "checksum_of"),
        ({"files": [{"name": "a.csv", "url": "x"}]}, "sha256"),
        ({"layout": {"columns": ["x", "class"], "drop": ["id"]}}, "'id' is not one of"),
    ],
)
def test_a_mistaken_entry_is_named_with_the_cause(tmp_path, change, cause):
    path = tmp_path / "datasets.yaml"
    path.write_text(yaml.safe_dump({"mine": ENTRY | change}))
    with pytest.raises(ValueError, match=f"'mine' in .*datasets.yaml: .*{cause}"):
        load_catalogue(path)


def test_the_papers_splits():
    catalogue = load_catalogue()
    assert catalogue["wdbc"].train_share == 0.5
    assert int(catalogue["adult"].train_share * 45_222) == 33_916
    assert catalogue["kdd99"].train_share is None
    assert (catalogue["adult"].positive, catalogue["kdd99"].positive) == (">50K", "normal")


def test_a_recipe_changes_with_the_data_and_not_with_its_title_or_address():
    entry = load_catalogue()["wdbc"]
    moved = replace(entry, title="New", files=(replace(entry.files[0], url="elsewhere"),))
    changed = replace(entry, files=(replace(entry.files[0], sha256="0"),))
    assert moved.recipe() == entry.recipe() != changed.recipe()


def test_reading_the_catalogue_imports_no_numpy():
    code = (
        "import sys; from gpcore.datasets.catalogue import load_catalogue; load_catalogue();"
        "sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
