"""The order of a column that is known to hold times.

The reader takes `032021` for a code and `3.21` for a number, as it must in any other column.
"""

import numpy as np
import pandas as pd

# By how a number is written to show it. %j stands for any period of a year: a month or a week.
NUMBER_FORMS = {
    "{:07.4f}": ["%j.%Y"],
    "{:05.2f}": ["%m.%y"],
    "{:06.0f}": ["%m%Y"],
    "{:08.0f}": ["%d%m%Y", "%m%d%Y"],
}
TEXT_FORMS = ["%j/%Y", "%m/%y", "%m-%y", "%b%y", "%y-%b", "%Y_%m", "%Y%m%d %H:%M"]
TEXT_FORMS += ["%b %y", "%m %Y", "%Y %m", "%d.%m.%Y %H.%M", "%d/%m/%Y %Hh%M"]
DIGIT_FORMS = {6: ["%m%Y"], 8: ["%d%m%Y", "%m%d%Y"]}
YEARS = range(1900, 2100)
MOST_SHORT_YEARS = 40  # more would be the hundredths of a number, or minutes
MOST_NAMED_YEARS = 20  # beside a month's name; more would be its days


def in_time_order(cells: pd.Series) -> np.ndarray:
    """Values that sort as the times do. No cell is missing."""
    if cells.dtype.kind in "Mm":
        return cells.to_numpy()
    codes, values = pd.factorize(cells.to_numpy())
    readings = [
        times for text, form in _spellings(values) if (times := _read(text, form)) is not None
    ]
    if len({tuple(times.argsort()) for times in readings}) > 1:
        raise ValueError("may have the day or the month first")
    if readings:
        return readings[0][codes]
    if cells.dtype.kind != "f":
        raise ValueError(f"holds categories such as {cells.iloc[0]!r}, which have no order")
    years, hundredths = np.divmod(np.round(values * 100), 100)
    is_month = np.isin(hundredths, [11, 12, *range(10, 100, 10)]) & np.isin(years, YEARS)
    if is_month.all() and (hundredths % 10).any() and (hundredths > 12).any():
        raise ValueError("holds months such as 2021.1, which as a number is January and October")
    return cells.to_numpy()


def _spellings(values: np.ndarray) -> list[tuple[list[str], str]]:
    """The values as text, with each format that the text may have."""
    if values.dtype.kind != "f":
        text = list(map(str, values))
        forms = DIGIT_FORMS.get(len(text[0]), []) if text[0].isdigit() else TEXT_FORMS
        return [(text, form) for form in forms]
    return [
        (list(map(style.format, values)), form)
        for style, forms in NUMBER_FORMS.items()
        for form in forms
        if _read([style.format(values[0])], form) is not None
        and all(float(style.format(value)) == value for value in values)
    ]


def _read(text: list[str], form: str) -> np.ndarray | None:
    """The times, if every cell has that format and the years follow one another."""
    times = pd.to_datetime(pd.Index(text), format=form, errors="coerce")
    if times.hasnans:
        return None
    years = np.unique(times.year)
    # Two digits that could as well be a month, as in 03/11, say nothing of the order.
    most = MOST_NAMED_YEARS if "%b" in form else MOST_SHORT_YEARS
    is_unclear = "%y" in form and ((years % 100 <= 12).all() or len(years) > most)
    if is_unclear or (np.diff(years) > 1).any() or not np.isin(years, YEARS).all():
        return None
    return times.to_numpy()
