"""The one statement of what a cell's text means: a gap, a number, a date, a time or a word.

The reader of tables calls these functions, the Python export holds a copy of their source, and
the other exports build their look-up tables by asking them. So this file imports nothing but the
standard library. A parser takes text without padding, and gives NaN for what it cannot read.
"""

import math
import re
import unicodedata
from datetime import date
from functools import lru_cache

# A file has no null, so its writer may use one of these, in any case.
MARKERS = ("", "?", "na", "n/a", "#n/a", "nan", "null", "<na>", "\\n")
# A dash can be a category, as in +/-, but among numbers or dates it stands for a gap.
NUMBER_MARKERS = (*MARKERS, "-", "--", "–", "—", ".", "nat")
# What a spreadsheet failed to compute is not missing, and no category either.
SHEET_ERRORS = ("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!")


def ascii_lower(text: str) -> str:
    """Lower case for A to Z alone, which every target of an export can do alike."""
    return text.lower() if text.isascii() else re.sub("[A-Z]+", lambda run: run[0].lower(), text)


INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")
PLAIN_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


def tidy(text: str) -> str:
    """The text as it looks: single spaces, composed accents and no invisible characters."""
    return " ".join(unicodedata.normalize("NFC", INVISIBLE.sub("", text)).split())


def fold(text: str) -> str:
    """Equal for spellings of one word: `Yes`, ` yes` and `YES.`; also `1` and `1.0`."""
    text = unicodedata.normalize("NFKC", tidy(text)).casefold().translate(PLAIN_PUNCTUATION)
    whole = re.fullmatch(r"(-?\d+)[.,]00?", text)
    return whole[1] if whole else text.removesuffix(".") or text


def words_of(name: str) -> str:
    """`customerID` and `Customer_Id.` are both "customer id", and `Patient #` is "patient no"."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " no ")).strip().lower()


def category_keys(categories: tuple[str, ...]) -> dict[str, str | None]:
    """The category that each `fold` of a cell stands for; None for a missing cell."""
    keys: dict[str, str | None] = {fold(category): category for category in reversed(categories)}
    if all(map(str.isdigit, categories)) and len(set(map(len, categories))) == 1:
        # A spreadsheet or pandas drops the zeros that pad a code.
        keys |= {code.lstrip("0") or "0": code for code in categories}
    return keys | dict.fromkeys(MARKERS)


PERCENT = "%"  # 12% is read as 0.12
TRUTH = "true/false"  # the unit of those words
TRUTHS = {"true": 1.0, "false": 0.0}
SIGNS = {"": 1.0, "+": 1.0, "-": -1.0, "\u2212": -1.0, "()": -1.0}
SPACES = " \u00a0\u202f\u2009"
GROUPING = "'\u2019" + SPACES  # beside whichever of the point and the comma is not decimal
BOUND = "^[<>≤≥]=? *| *[+]$"  # what makes `<5` and `90+` more than a number
CURRENCY = "[$¢-¥\u058f\u060b\u09f3\u0e3f\u17db\u20a0-\u20c0\ufdfc\uff04\uffe0\uffe1\uffe5\uffe6]"
# Other words need a space before them, so that `1st` and `3B` stay categories.
UNIT = (
    rf"[{SPACES}]*(?:%|°[CF]?|[km]?g|lbs?|km|cm|mm(?:Hg)?|ml|ms|[円元원])"
    rf"|[{SPACES}]+[^\W\d_](?:[^\W\d_]|/)*\.?"
)
NUMBER = re.compile(
    rf"(?P<before>[-\u2212+(]?)(?P<currency>[A-Z]{{0,2}}{CURRENCY}|USD|EUR|GBP|CHF|JPY)?"
    rf"[{SPACES}]*(?P<between>[-\u2212(]?)"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,{GROUPING}]*[0-9])?\.?)(?P<exponent>(?:[eE][-+]?[0-9]+)?)"
    rf"(?:[{SPACES}]*(?P<currency_after>{CURRENCY})|(?P<unit>{UNIT}))?(?P<after>[-)]?)"
)
DIGITS = {  # for each decimal mark: no groups, groups of three, or India's groups of two
    decimal: re.compile(
        rf"(\d*|[1-9]\d?\d?(?:[{group}{GROUPING}]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}})"
        rf"(?:[{decimal}](\d*))?"
    )
    for decimal, group in (".,", ",.")
}
WITHOUT_GROUPS = str.maketrans("", "", ".," + GROUPING)
# The digits of Arabic, Persian, Hindi, Bengali and Thai, and the wide ones of East Asia.
ZEROS = (0x660, 0x6F0, 0x966, 0x9E6, 0xE50, 0xFF10)
PLAIN_DIGITS = {zero + n: str(n) for zero in ZEROS for n in range(10)} | {0x66B: ".", 0xFF0E: "."}


def parse_number(text: str) -> tuple[float, float, str, str]:
    """Its value with a decimal point, and with a decimal comma; its unit; and its currency."""
    if not (match := NUMBER.fullmatch(text if text.isascii() else text.translate(PLAIN_DIGITS))):
        truth = TRUTHS.get(ascii_lower(text), math.nan)
        return truth, truth, "" if math.isnan(truth) else TRUTH, ""
    before, currency, between, digits, exponent, currency_after, unit, after = match.groups("")
    sign, unit = SIGNS.get(before + between + after, math.nan), unit.strip()
    if unit == PERCENT:  # moving the point, unlike dividing, makes 12.3% the same float as 0.123
        exponent = f"e{int(exponent[1:20] or 0) - 2}"
    point, comma = (
        sign * float(f"{parts[1].translate(WITHOUT_GROUPS)}.{parts[2] or ''}{exponent}")
        if (parts := pattern.fullmatch(digits))
        else math.nan
        for pattern in DIGITS.values()
    )
    return point, comma, unit, currency + currency_after


DAY = 86_400  # seconds
HALF_DAY = r"(?: ?(?P<half>[ap])\.?m\b\.?)"
ZONE = r"(?: ?(?:z|utc|gmt|[a-z]{1,2}[sde]t)\b)?(?: ?[-+]\d\d(?::?\d\d)?\b)?(?: [a-z]+/[a-z_/]+$)?"
TIME_FORMS = (
    # 18:30, 6:30:15 PM, 40:00:00, or 1 day, 16:00:00
    r"(?:(?P<days>-?\d{1,7}) days?,? )?(?P<sign>[-+]?)(?P<hours>\d{1,7}):(?P<minutes>[0-5]\d)"
    rf"(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?)(?:z|[-+]\d\d(?::\d\d)?)?)?"
    rf"(?:{HALF_DAY}| ?(?:h|hrs|uhr))?",
    r"(?P<hours>\d\d?) ?[h時时] ?(?P<minutes>[0-5]?\d)分?",  # 18h30
    r"(?P<sign>-?)(?P<minutes>\d{1,7}):(?P<seconds>[0-5]\d[.,]\d+)",  # a lap of 1:23.45
    rf"(?P<hours>\d\d?){HALF_DAY}",
    r"(?P<days>-?\d{1,7}) days?",
    # 1h 30m, or ISO 8601's PT1H30M
    r"(?P<sign>-?)(?:p(?=.*[dt]))?(?:(?P<days>\d{1,7}) ?d ?)?t?"
    r"(?:(?P<hours>\d{1,7}) ?h(?:(?:ou)?rs?)?,? ?)?"
    r"(?:(?P<minutes>\d{1,7}) ?m(?:in(?:ute)?s?)?,? ?)?"
    r"(?:(?P<seconds>\d{1,9}(?:\.\d+)?) ?s(?:ec(?:ond)?s?)?)?",
)
TIMES = [re.compile(form, re.ASCII) for form in TIME_FORMS]


def parse_time(text: str) -> float:
    """A duration in seconds, or a clock time in seconds since midnight, to the microsecond."""
    text = " ".join(ascii_lower(text).split())
    match = next(filter(None, (pattern.fullmatch(text) for pattern in TIMES)), None)
    parts = {name: part for name, part in match.groupdict().items() if part} if match else {}
    if not parts.keys() - {"sign"}:
        return math.nan
    days, hours, minutes = (int(parts.get(name, 0)) for name in ("days", "hours", "minutes"))
    if "half" in parts:
        if hours > (23 if parts["half"] == "p" else 12):
            return math.nan
        hours = hours % 12 + 12 * (parts["half"] == "p")
    seconds = hours * 3600 + minutes * 60 + float(parts.get("seconds", "0").replace(",", "."))
    if parts.get("sign") == "-":
        seconds, days = -seconds, -days if text[0] == "-" and days > 0 else days
    return round((days * DAY + seconds) * 1e6) / 1e6


MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
MONTHS = {name[:length]: i for i, name in enumerate(MONTH_NAMES, 1) for length in (3, 4, 9)}
LAST_SHORT_YEAR = 29  # as in spreadsheets, 29 is 2029 and 30 is 1930
# The groups are named as in strftime, with q for a quarter. In a date that can be read both ways,
# d is the first number.
YEAR, EITHER_YEAR = r"(?P<Y>\d{4})", r"(?:(?P<Y>\d{4})|(?P<y>\d\d))"
NTH, NAME = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<b>[a-z]{3,9})\.?"
WEEKDAY = r"(?:(?P<a>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)\.?,? )?"
DATE_FORMS = (
    rf"{YEAR}(?:[-/]|[.年년] ?)(?P<m>\d\d?)(?:[-/]|[.月월] ?)(?P<d>\d\d?)[日일.]?",
    rf"(?P<d>\d\d?)(?P<_either>[-/]|\. ?)(?P<m>\d\d?)(?P=_either){EITHER_YEAR}",
    rf"{WEEKDAY}{NTH}\.?[- /]?{NAME},?[- /]?{EITHER_YEAR}",
    rf"{WEEKDAY}{NAME}[- ]{NTH},?[- ]{EITHER_YEAR}",
    rf"{YEAR}[- /]{NAME}(?:[- /](?P<d>\d\d?))?",
    # A month, a quarter or a week stands for its first day.
    rf"{YEAR}(?:[-/]|[年년] ?|[ -]?m|\.(?=\d\d))(?P<m>\d\d?)[月월]?",
    rf"(?P<m>\d\d?)[-/.]{YEAR}",
    rf"{NAME}(?:,?[- /]?{YEAR}|(?:-| ?')(?P<y>\d\d))",
    rf"{YEAR}[- /]?(?P<q>q[1-4])",
    rf"(?P<q>q[1-4])[- /]?{YEAR}",
    rf"{YEAR}[- ]?w(?P<V>\d\d?)",
)
DATES = [re.compile(form, re.ASCII) for form in DATE_FORMS]
CLOCK = re.compile(
    r"(?:^|t|,? (?:at )?|(?<=\d{4}):)(?P<hours>[01]?\d|2[0-4]):(?P<minutes>[0-5]\d)"
    rf"(?::(?P<seconds>[0-5]\d|60)(?:[.,]\d+)?)?{HALF_DAY}?{ZONE}(?= |$)",
    re.ASCII,
)
COMPACT = re.compile(r"^(\d{4})(\d\d)(\d\d)[t ](\d\d):?(\d\d):?(\d\d)", re.ASCII)


def split_moment(text: str) -> tuple[str, int]:
    """A timestamp's date in lower case, and its whole seconds since midnight in its own zone."""
    text, seconds = " ".join(ascii_lower(text).split()), 0
    if compact := COMPACT.match(text):
        text = compact.expand(r"\1-\2-\3 \4:\5:\6") + text[compact.end() :]
    text += ":00" * (len(text) == 13 and text[10] == "t" and text[9].isdigit())  # 2024-01-31T18
    if clock := CLOCK.search(text):
        hours = int(clock["hours"])
        hours = hours % 12 + 12 * (clock["half"] == "p") if clock["half"] and hours < 13 else hours
        seconds = hours * 3600 + int(clock["minutes"]) * 60 + int(clock["seconds"] or 0)
        text = (text[: clock.start()] + text[clock.end() :]).strip()
    return text, min(seconds, DAY - 1)  # 24:00 stays on the day that is written


def match_date(text: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(text) for pattern in DATES)), None)


@lru_cache(maxsize=20_000)  # many timestamps share a day
def parse_date(text: str, last_short_year: int = LAST_SHORT_YEAR) -> tuple[float, float]:
    """Days since 1970: with the day first, and with the month first."""
    if (match := match_date(text)) is None:
        return math.nan, math.nan
    parts = match.groupdict()
    year, day, month = int(parts["Y"] or parts["y"]), int(parts.get("d") or 1), 0
    if not parts["Y"]:
        year += 2000 if year <= last_short_year else 1900
    if "q" in parts:
        month = 3 * int(parts["q"][1]) - 2
    elif "V" not in parts:
        month = MONTHS.get(parts["b"], 0) if "b" in parts else int(parts["m"])

    def days(month: int, day: int) -> float:
        try:
            week = parts.get("V")
            when = date.fromisocalendar(year, int(week), 1) if week else date(year, month, day)
        except ValueError:
            return math.nan
        return float((when - date(1970, 1, 1)).days)

    return days(month, day), days(day, month) if "_either" in parts else days(month, day)


def parse_moment(text: str, last_short_year: int = LAST_SHORT_YEAR) -> tuple[float, float]:
    """Seconds since 1970: with the day first, and with the month first."""
    day, seconds = split_moment(text)
    day_first, month_first = parse_date(day, last_short_year)
    return day_first * DAY + seconds, month_first * DAY + seconds
