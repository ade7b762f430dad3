"""Whether a training column's text is numbers, dates, times or categories."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpcore.model.grammar import BOUND, TRUTH
from gpcore.tables.cells import matching
from gpcore.tables.readings import Readings, read_numbers

MOST_CODES = 1000  # zero-padded digits with more distinct values than this are numbers
MOST_LEVELS = 15  # of the numbers in a column such as 0, 1, 2, 3+
_OPEN_LEVEL = r"(?i)^(?:[<>≤≥]=?\s*\d+|\d+\s*(?:\+|[- ]?(?:or|and)?[- ]?(?:more|plus|less|over)))$"
_SHORT_MONTH = r"^(\d{4}[-/.]\d\d?|\d\d?[-/.]\d{4})$"
_SHORT_DATE = r"^\d\d?[-.]\d\d?[-.]\d\d$"  # or a version number, or a sort code


def are_codes(text: pa.Array) -> bool:
    """Digits padded with zeros to one width, as postcodes are. One stray `07` is not enough."""
    return (
        (pc.sum(pc.starts_with(text, "0")).as_py() or 0) > 1
        and pc.all(pc.ascii_is_decimal(text)).as_py()
        and pc.min(widths := pc.binary_length(text)).as_py() == pc.max(widths).as_py() > 1
        and pc.count_distinct(text).as_py() <= MOST_CODES
    )


def is_mostly(readings: Readings, text: pa.Array) -> bool:
    """Whether the cells that `readings` could read set the column's kind."""
    readable, present = readings.readable, pc.count(text).as_py()
    if readings.units is not None:
        units = set(readings.units.filter(readable).unique().to_pylist())
        if units == {TRUTH} and readable.sum() < present:
            return False  # true, false and maybe
        if len(units) > 3:
            return False  # 12 High, 3 Mill, 7 Park
    if 2 * readable.sum() >= present:
        return True
    # Many different numbers are still numbers when most cells say "unknown".
    distinct = pc.count_distinct(text.filter(readable)).as_py()
    return distinct > 10 and distinct >= 0.9 * pc.count_distinct(text).as_py()


def are_levels(numbers: pa.Array, others: pa.Array) -> bool:
    """A few numbers beside `3+` or `5more`, or beside words that recur as no typing slip does."""
    distinct, cells = pc.count_distinct(numbers).as_py(), len(numbers) + len(others)
    words, sizes = others.value_counts().flatten()
    letters = matching(words, r"^[A-Z]{1,2}$").all()  # chromosomes, cards
    if distinct > (2 if letters else 1) * MOST_LEVELS or matching(words, "^#").any():
        return False
    is_open = matching(words, _OPEN_LEVEL) & matching(numbers, r"^\d+$").all()
    recurs = (sizes.to_numpy() >= max(2, cells / 100)) & (len(numbers) >= 2 * distinct)
    recurs &= ~matching(words, r"^[\d.,OoIl]*\d[\d.,OoIl]*$")
    return bool((is_open | recurs).all())


def are_references(numbers: pa.Array, others: pa.Array) -> bool:
    """Digits beside several codes such as `PC 17599` or `C536379`, as tickets and invoices are."""
    if not matching(numbers, r"^\d+$").all():
        return False
    words = others.unique()
    coded = matching(words, r"^[A-Z\d][A-Z\d./ -]*$") & matching(words, r"\d[^.]*$")
    coded &= matching(words, r"[A-HJ-NP-Z]|\d-\d")  # O and I are slips for 0 and 1
    coded &= ~matching(words, r"^[\d.]+ ?[KM]$")
    long = np.median(pc.binary_length(numbers).to_numpy()) >= 4
    share = len(others) / (len(numbers) + len(others))
    return coded.sum() >= max(3, 0.7 * len(words)) and share >= (0.005 if long else 0.1)


def are_bounds(others: pa.Array) -> bool:
    """Numbers with a sign that makes them limits, as in `<0.5` and `90+`."""
    return bool(read_numbers(without_bounds(others)).readable.all())


def without_bounds(text: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(text, BOUND, "")


def are_not_dates(readings: Readings, text: pa.Array, told: bool) -> bool:
    """Whether cells such as `1.2.10`, though some could be dates, are versions or codes.

    `told` is whether the user said how dates are written.
    """
    years, ends = _parts(text, r"^\d\d(?P<a>\d\d)[-/](?P<b>\d\d)$")
    if 2 * len(years) > pc.count(text).as_py() and ((years + 1) % 100 == ends).all():
        return True  # seasons, such as 2011-12
    if 2 * matching(text, _SHORT_MONTH).sum() > pc.count(text).as_py():
        # Ranges and codes, such as 1000-10, have the look of months.
        dated = matching(text, r"(^|\D)(1[89]|2[01]|99)\d\d(\D|$)") & readings.readable
        return bool(dated.sum() < 0.9 * pc.count(text).as_py())
    short = matching(text, _SHORT_DATE)
    if 2 * short.sum() <= readings.readable.sum():
        return False
    valid = max(np.isfinite(readings.first).sum(), np.isfinite(readings.second).sum())
    padded = matching(text, r"^\d\d.\d\d.\d\d$")[short].all()
    varied = pc.count_distinct(text).as_py() > 10
    return valid < 0.9 * pc.count(text).as_py() or not (told or padded or varied)


def may_start_with_year(text: pa.Array) -> bool:
    """Whether dates such as `15-02-23` vary as if the year were first and the day last."""
    parts = _parts(text, r"^(?P<a>\d\d)[-/.](?P<b>\d\d)[-/.](?P<c>\d\d)$")
    if 2 * len(parts[0]) <= pc.count(text).as_py():
        return False
    first, middle, last = map(np.unique, parts)
    return middle[-1] <= 12 and 1 <= last[0] <= last[-1] <= 31 and len(last) > max(len(first), 12)


def cross_the_century(dates: np.ndarray) -> bool:
    """Whether years of two digits run on from 29 to 30, and so were split into 2029 and 1930."""
    years = np.unique(dates.astype("datetime64[Y]").astype(int))
    return len(years) > 1 and np.ptp(years) >= 98 and np.diff(years).max() > 10


def are_months(text: pa.Array) -> bool:
    """Whether cells such as `03.2021` or `2021.03`, though they could be fractions, are months."""
    month, year = "0[1-9]|1[0-2]", r"(?:19|20)\d\d"
    for pattern in (rf"^(?P<m>[1-9]|{month})\.{year}$", rf"^{year}\.(?P<m>{month})$"):
        if not matching(text.drop_null()[:100], pattern).any():
            continue
        (months,) = _parts(text, pattern)
        if len(months) >= 0.9 * pc.count(text).as_py():
            # An exchange rate may well stay between 1.1900 and 1.2099.
            return len(np.unique(months)) > 2 or bool(matching(text, r"^0\d").any())
    return False


def are_times(readings: Readings, text: pa.Array) -> bool:
    """Whether the cells are clock times or durations, and not ratios, levels or sizes like `5m`."""
    readable = readings.readable
    if not is_mostly(readings, text):
        return False
    times, others = text.filter(readable), text.filter(~readable).drop_null()
    if not matching(times, r"(?i):|[dhm時时][a-z]*,? ?\d|^-?pt|[ap]\.?m").any():
        return False
    if matching(others, r"^\d+:(\d|\d{3,})$").sum() > 0.02 * len(times):
        return False  # 16:9, or a titre of 1:160
    return not (len(others) and are_levels(times, others))


def may_lack_hours(text: pa.Array) -> np.ndarray:
    """The cells such as `59:30` that may be minutes and seconds, as others are like `1:02:10`."""
    short = matching(text, r"^\d\d?:\d\d$")
    (hours,) = _parts(text, r"^(?P<h>\d+):\d\d:\d\d")
    (leads,) = _parts(text, r"^(?P<h>\d+):\d\d$")
    is_odd = len(hours) and len(leads) and 0 < hours.min() <= hours.max() < np.median(leads)
    return short & bool(is_odd and hours.min() == 1 and leads.max() < 60)


def _parts(text: pa.Array, pattern: str) -> list[np.ndarray]:
    """For each group of the pattern, its number in every cell that matches."""
    parts = pc.extract_regex(text, pattern).drop_null().flatten()
    return [part.cast(pa.float64()).to_numpy() for part in parts]
