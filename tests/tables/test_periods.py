"""A column of times is ordered as the times are, however it spells them."""

import numpy as np
import pandas as pd
import pytest

from gpcore.tables import Table
from gpcore.tables.periods import in_time_order

MONTHS = pd.date_range("2019-05-01", periods=30, freq="MS").to_pydatetime()
WEEKS = pd.date_range("2019-11-20", periods=70, freq="7D").to_pydatetime()


def ordered(cells, tmp_path):
    pd.DataFrame({"when": np.repeat(cells, 2), "x": 1}).to_csv(tmp_path / "t.csv", index=False)
    return in_time_order(Table(tmp_path / "t.csv").read()["when"])[::2]


@pytest.mark.parametrize(
    ("times", "form"),
    [
        *(
            (MONTHS, form)
            for form in [
                "%m.%Y",
                "%Y%m",
                "%m%Y",
                "%-m%Y",
                "%m.%y",
                "%m/%y",
                "%b%y",
                "%y-%b",
                "%Y_%m",
            ]
        ),
        *((WEEKS, form) for form in ["%d%m%Y", "%-m%d%Y", "%Y%m%d", "%V.%G", "%V/%G", "%s"]),
    ],
)
def test_spellings(times, form, tmp_path):
    values = ordered([time.strftime(form) for time in times], tmp_path)
    assert (values[1:] > values[:-1]).all()


def test_months_that_a_workbook_stores_as_fractions():
    values = in_time_order(pd.Series([float(f"{time:%m.%Y}") for time in MONTHS]))
    assert (values[1:] > values[:-1]).all()


@pytest.mark.parametrize("step", [0.01, 0.1, 0.25, 1, 1000])
@pytest.mark.parametrize("start", [1, 2019, 12000])
def test_numbers_keep_their_order(start, step):
    values = in_time_order(pd.Series(start + step * np.arange(450.0)).round(2))
    assert (values[1:] > values[:-1]).all()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"{time:%Y.%-m}" for time in MONTHS], "January and October"),
        (["01022020", "02012020", "03012020"], "day or the month first"),
        (["03/10", "04/11", "01/12"], "no order"),
        (["spring", "summer"], "no order"),
    ],
)
def test_an_unclear_order_is_refused(cells, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        ordered(cells, tmp_path)
