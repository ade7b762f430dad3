"""The steps of a query that read one column of numbers, dates or times.

Each reader gives a value that is NULL for a missing cell. It reads the forms that `spellings`
lists, and stops the query at any other.
"""

import re
from datetime import date, timedelta

from gpcore.expression.notation import printable
from gpcore.model.encoding import LARGEST_INPUT, Column
from gpcore.model.export import spellings
from gpcore.model.export.dialects import LINE, Dialect, case, identifier, number
from gpcore.model.export.program import Assignment
from gpcore.model.grammar import DAY, NUMBER_MARKERS, PERCENT, TRUTHS
from gpcore.model.reading import ISO_MOMENT, PLAIN_TIME

DIGITS = "0123456789"
HEIGHT = 30  # of a step's syntax tree, at most
_MOST_NESTED = 10  # calls of `replace` in a step, as SQLite's parser has little room
_THOUSANDS, _LAKHS = "999," * 7 + "999|", "99," * 7 + "999|"  # a whole part ends one of these
_HOURS = "[0-9]", "[01][0-9]", "2[0-3]"
_ZONES = ("z", "utc", "gmt", "[-+][0-9][0-9]", "[-+][0-9][0-9]:[0-9][0-9]", "[-+][0-9][0-9][0-9]0")


class Cell:
    """A column of the table, and the steps that read it. The last one has its `name`."""

    def __init__(self, name: str, column: Column, dialect: Dialect) -> None:
        self.name, self.column, self.dialect = name, column, dialect
        self.rules, self.reading = spellings.rules_of(column), spellings.reading_of(column)
        self.value = f"r.{identifier(column.header)}"
        self.text = dialect.text.format(self.value)
        self.is_text = dialect.is_text.format(self.value)
        self.steps: list[Assignment] = []

    def first(self, suffix: str, text: str) -> str:
        """Name a value that reads the table itself, which only the first stage can."""
        return self._add(suffix, text, frozenset())

    def then(self, suffix: str, text: str) -> str:
        """Name a value that reads earlier steps."""
        return self._add(suffix, text, frozenset(step.name for step in self.steps))

    def _add(self, suffix: str, text: str, needs: frozenset[str]) -> str:
        name = f"{self.name}__{suffix}" if suffix else self.name
        self.steps.append(Assignment(name, text, needs, HEIGHT))
        return name

    def replaced(self, suffix: str, text: str, changes: dict[str, str]) -> str:
        """The text with each of the changes made in turn, in as many steps as that takes."""
        pairs = [pair for pair in changes.items() if pair[0] != pair[1]]
        single = {old: new for old, new in pairs if len(old) == len(new) == 1}
        if self.dialect.search and len(single) > 1:  # such a database has `translate` too
            sides = (self.dialect.string("".join(side)) for side in (single, single.values()))
            text = f"translate({text}, {', '.join(sides)})"
            pairs = [pair for pair in pairs if pair[0] not in single]
        for place, pair in enumerate(pairs):
            if place and not place % _MOST_NESTED:
                text = self.then(f"{suffix}{place // _MOST_NESTED}", text)
            text = f"replace({text}, {', '.join(map(self.dialect.string, pair))})"
        return text

    @property
    def is_coded(self) -> str:
        """Whether it spells a declared code. DuckDB's `lower` would go beyond ASCII."""
        codes, text = list(self.rules.codes), f"trim({self.text})"
        if "".join(codes).isascii() or self.dialect.name in ("sqlite", "postgres"):
            return self.dialect.is_among(self.dialect.lower.format(text), codes)
        for capital, letter in spellings.capitals_of(codes).items():
            text = f"replace({text}, '{capital}', '{letter}')"
        return self.dialect.is_among(text, codes)

    @property
    def is_present(self) -> str:
        """Whether it is neither a marker nor a code; NULL if it is NULL."""
        is_marker = self.dialect.is_listed(f"lower(trim({self.text}))", NUMBER_MARKERS)
        is_present = is_marker.removesuffix("> 0") + "= 0"
        return f"{is_present} AND NOT ({self.is_coded})" if self.rules.codes else is_present

    def uncoded(self, value: str) -> str:
        """A number or a day, or NULL where it equals a declared code."""
        for code in self.rules.coded:
            value = f"nullif({value}, {number(code)})"
        return value

    def fail(self, complaint: str, shown: str | None = None, as_text: bool = False) -> str:
        """It shows the cell, which also keeps a database from failing before it reads one."""
        name = re.sub(r"^\$", " $", printable(self.column.name))  # or it would be a JSON path
        message = self.dialect.string(f"{name} {complaint}: ")
        stop = self.dialect.fail.format(f"{message} || {shown or self.text}")
        return f"CAST({stop} AS TEXT)" if as_text else stop


def read_plain(cell: Cell, fill: str) -> str:
    """A number as programs write it. The query checks all such cells at once, in `sql_cells`."""
    dialect, value = cell.dialect, cell.uncoded(cell.dialect.number.format(cell.value))
    truths = TRUTHS.items() if spellings.may_be_truth(cell.column) else ()
    clauses = [(f"lower(trim({cell.text})) = '{word}'", number(truth)) for word, truth in truths]
    profile, codes = cell.column.profile, "".join(cell.reading.codes)
    had_markers = bool(cell.reading.missing or re.search(r"[^-\d.]|\d-", codes))
    if cell.column.reading is None:
        had_markers = not profile or profile.missing > 0
    if dialect.casts_strictly and not had_markers:
        return case(*clauses, otherwise=filled(f"nullif({value}, 'NaN')", fill))
    is_number = cell.is_present if dialect.casts_strictly else f"{cell.text} GLOB '*[0-9]*'"
    value = filled(value, fill) if cell.rules.coded else value
    return case(*clauses, (is_number, value), otherwise=fill)


def filled(value: str, fill: str) -> str:
    return f"coalesce({value}, {fill})" if fill else value


def read_number(cell: Cell) -> str:
    """A number with a unit, a currency, groups of thousands or a decimal comma."""
    dialect, formats = cell.dialect, spellings.number_formats(cell.column)
    decimal, groups = spellings.decimal_and_groups(cell.column)
    stored = cell.first("stored", _stored(cell))
    text = cell.first("text", case((f"{cell.is_text} AND {cell.is_present}", f"trim({cell.text})")))
    around = "".join(sorted(set("".join(formats)) - {"#"}))
    core = cell.then("core", f"trim({text}, {dialect.string(around)})")
    allowed = f"'{DIGITS}{decimal}eE+-'"
    is_numeral = f"rtrim({core}, {allowed}) = ''"
    if groups:
        whole = f"substr({core}, 1, {dialect.find(f'{core} || {decimal!r}', repr(decimal))} - 1)"
        changes = dict.fromkeys(DIGITS, "9") | dict.fromkeys(groups, ",")
        shape = cell.then("shape", cell.replaced("shape", whole, changes))
        shapes = repr(_THOUSANDS + _LAKHS * (groups in ".,"))
        is_numeral += (
            f" OR {dialect.find(shapes, shape + ' || ' + repr('|'))} > 0\n        "
            f"AND {dialect.matches(core, '[1-9]*')} "
            f"AND rtrim(substr({core}, length({shape}) + 1), {allowed}) = ''"
        )
    digits = cell.replaced("digits", core, dict.fromkeys(groups, "") | {decimal: "."})
    clauses = [(f"{text} IN ('0', '0{decimal}0', '0{decimal}00')", "'0'")] * ("#" not in formats)
    clauses.append((f"NOT ({is_numeral})", "NULL"))
    for factor in dict.fromkeys(formats.values()):
        own = [form for form in formats if formats[form] == factor]
        # Moving the point, unlike dividing, makes 12.3% the same float as 0.123.
        plain = "'-' || " * (factor < 0) + digits + " || 'e-2'" * (abs(factor) < 1)
        clauses.append((dialect.is_listed(f"replace({text}, {core}, '#')", own), plain))
    plain = cell.then("plain", case(*clauses))
    value = dialect.double.format(plain)
    is_number = f"abs({value}) <= {number(LARGEST_INPUT)}"
    is_number += f" AND {plain} = {value}" * (dialect.name == "sqlite")
    is_number += f" AND CASE {plain} WHEN {value} THEN true END" * (dialect.name is None)
    stop = cell.fail("is no number, as written in training", text)
    return case((f"{text} IS NULL", stored), (is_number, value), otherwise=stop)


def _stored(cell: Cell) -> str:
    """The value of a cell that the database has already made a number of, and otherwise NULL."""
    column, value = cell.column, cell.dialect.number.format(cell.value)
    clauses, stop = [(f"NOT ({cell.is_present})", "NULL")], cell.fail("must be loaded as text")
    if spellings.has_grouping_points(column) and not cell.dialect.casts_strictly:
        # A numeric column of SQLite keeps 12,5 as text but makes 3.5 of 3.500. Only in such a
        # column does text compare as above every number.
        is_stray = f"{cell.value} > '99' AND {cell.value} || '' <= '99'"
        clauses.append((f"{cell.is_text} AND {is_stray}", stop))
    clauses.append((cell.is_text, "NULL"))
    if cell.reading.unit == PERCENT:
        clauses.append((f"{value} <> 0", cell.fail("has no %")))
    elif cell.rules.grouped:
        clauses.append((f"{cell.text} LIKE '%.%' AND abs({value}) BETWEEN 1 AND 999.9999", stop))
    is_number = f"lower({cell.text}) NOT IN ('true', 'false')"
    is_number += f" AND abs({value}) <= {number(LARGEST_INPUT)}"
    clauses.append((f"{cell.value} IS NOT NULL AND NOT ({is_number})", cell.fail("is no number")))
    return case(*clauses, otherwise=value)


def read_date(cell: Cell) -> str:
    """Days since 1970, by the calendar and the clock that are written."""
    dialect, formats = cell.dialect, spellings.date_formats(cell.column)
    clauses = []
    if dialect.has_zone:  # which is the session's, as the database has dropped the one written
        complaint = "has lost its time zone. Load it as text, or convert it with AT TIME ZONE"
        is_zoned = f"{dialect.has_zone.format(cell.value)} AND {cell.value} IS NOT NULL"
        clauses.append((is_zoned, cell.fail(complaint, as_text=True)))
    if is_guess := _is_guess(cell, formats):
        complaint = "must be loaded as text, as its file writes dates"
        clauses.append((is_guess, cell.fail(complaint, as_text=True)))
    written = f"trim({dialect.moment.format(cell.value)})"
    text = cell.first("text", case(*clauses, (cell.is_present, written)))
    if formats == [spellings.ISO] and spellings.ISO not in cell.reading.formats:
        is_date, days = _days(cell, f"substr({text}, 1, 10)")
        seconds, is_timestamp = "", f"date({text}) IS NOT NULL"
        if cell.column.timed:
            # The clock as 18:30:00, whether or not it has seconds or a zone.
            length = case((f"substr({text}, 17, 1) = ':'", "8"), otherwise="5")
            clock = f"coalesce(nullif(substr({text}, 12, {length}), ''), '00:00')"
            clock = cell.then("clock", f"substr({clock} || ':00', 1, 8)")
            parts = (dialect.double.format(f"substr({clock}, {at}, 2)") for at in (1, 4, 7))
            seconds = "{} * 3600 + {} * 60 + {}".format(*parts)
            is_timestamp += f" AND {clock} GLOB '??:??:[0-5][0-9]' AND {clock} < '24'"
            is_timestamp += f" AND {text} GLOB '*[0-9Z]'"
            if dialect.search:
                is_timestamp = dialect.search.format(text, dialect.string(ISO_MOMENT))
        is_date += f"{LINE}  AND {is_timestamp}"
        return _moment(cell, text, is_date, days, seconds)

    words = (spellings.DATE_WORDS[name] for name in "bq" if f"%{name}" in "".join(formats))
    numbered = {word: digits for own in words for word, digits in own.items()}
    lowered = cell.then("lower", cell.replaced("lower", dialect.lower.format(text), numbered))
    colon = dialect.find(lowered, "':'")
    before = f"rtrim(rtrim(substr({lowered}, 1, {colon} - 1), '{DIGITS}'), ' ,t')"
    day = cell.then("day", case((f"{colon} > 0", before), otherwise=lowered))
    layouts = (pair for form in formats for pair in spellings.date_layouts(form))
    clauses = [
        (f"{day} LIKE {dialect.string(own)}", _iso(day, fields, cell.column))
        for own, fields in layouts
    ]
    iso = cell.then("iso", case(*clauses))
    is_date, days = _days(cell, iso)
    is_date += f" AND rtrim({iso}, '{DIGITS}-') = ''"
    clock = f"ltrim(substr({lowered}, length({day}) + 1), ' ,t')"
    clock, seconds = cell.then("clock", f"coalesce(nullif({clock}, ''), '0:00')"), ""
    if cell.column.timed:
        seconds = f"floor({_seconds(cell, clock, _ZONES)})"
        is_date += f" AND {seconds} < {DAY}"
    else:
        is_clock = dialect.matches(clock, *(f"{h}:[0-5][0-9]*" for h in _HOURS))
        is_date += f"{LINE}  AND ({is_clock}) AND rtrim({clock}, '{DIGITS}:.+- apmzutc') = ''"
    return _moment(cell, text, is_date, days, seconds)


def _moment(cell: Cell, text: str, is_date: str, days: str, seconds: str) -> str:
    """The day, with its `seconds` if the column keeps them."""
    value = cell.uncoded(days)
    value = f"(({value}) * {DAY}{LINE}  + {seconds}) / {DAY}" if cell.column.timed else value
    stop = cell.fail("is no date like 2024-01-31", text)
    return case((f"{text} IS NULL", "NULL"), (is_date, value), otherwise=stop)


def _is_guess(cell: Cell, formats: list[str]) -> str | None:
    """Holds where the database may have made other dates of the file's cells than gpcore does.

    DuckDB guesses, and takes 15/03/24 for a day of 2015. PostgreSQL follows its DateStyle, which
    is wrong without an error only if no day is past the 12th, or a short year is before 1970.
    """
    if not any(re.match("%[dm].%[dm]", form) for form in formats) or cell.dialect.name == "sqlite":
        return None
    low, high = cell.column.low, cell.column.high
    if cell.dialect.name == "postgres" and low is not None and high is not None and low >= 0:
        ends = (date(1970, 1, 1) + timedelta(end) for end in (low, high))
        if max(end.day for end in ends) > 12:
            return None
    return f"{cell.value} IS NOT NULL AND NOT ({cell.is_text})"


def _iso(day: str, fields: dict[str, tuple[int, int]], column: Column) -> str:
    """Text like 2024-02-01, from a date whose fields lie at these positions."""
    parts = {
        name: "'0' || " * (width == 1) + f"substr({day}, {start}, {width})"
        for name, (start, width) in fields.items()
    }
    if "y" in parts:
        century = case((f"{parts['y']} <= '{column.last_short_year}'", "'20'"), otherwise="'19'")
        parts["Y"] = f"{century} || {parts['y']}"
    return " || '-' || ".join([parts["Y"], parts["m"], parts.get("d", "'01'")])


def _days(cell: Cell, iso: str) -> tuple[str, str]:
    """Whether text is a day like 2024-01-31, and its number. A strict database stops by itself."""
    dialect = cell.dialect
    is_date = f"{iso} LIKE '____-__-__' AND {iso} > '0001'"
    if dialect.name == "sqlite":
        is_date += f" AND date(julianday({iso})) = {iso}"
    if dialect.days:
        return is_date, dialect.days.format(iso)
    # SQLite and DuckDB share no date arithmetic, and SQLite knows a 30 February.
    year, month, day = (f"CAST(substr({iso}, {at}) AS DOUBLE)" for at in ("1, 4", "6, 2", "9, 2"))
    is_date += f" AND date({iso}) IS NOT NULL"
    months = cell.then("months", case((is_date, f"12 * {year} + {month} - 3")))  # since March of 0
    start = (
        "floor((367 * {0} + 7) / 12) - 2 * floor({0} / 12) + floor({0} / 48)\n        "
        "- floor({0} / 1200) + floor({0} / 4800)"
    )
    days = cell.then("days", case((f"{months} >= 0", f"{start.format(months)} + {day}")))
    return f"{days} <= {start.format(f'({months} + 1)')}", f"{days} - 719469"


def read_time(cell: Cell) -> str:
    """Seconds, from 18:30, 6:30:15 pm, -40:00:00, 1 day 16:00:00 or a lap of 1:23.45."""
    dialect = cell.dialect
    text = cell.first("text", case((cell.is_present, dialect.lower.format(f"trim({cell.text})"))))
    stop = cell.fail("is no time like 18:30 or 1:02:10", text)
    if dialect.seconds and not cell.reading.formats:
        is_time = dialect.search.format(text, dialect.string(PLAIN_TIME))
        value = dialect.seconds.format(text)
        return case((f"{text} IS NULL", "NULL"), (is_time, value), otherwise=stop)
    word = dialect.find(text, "' day'")
    before = f"substr({text}, 1, {word} - 1)"
    days = cell.then("days", case((f"{word} > 0", before), otherwise="'0'"))
    after = f"coalesce(nullif(ltrim(substr({text}, {word} + 4), 's, '), ''), '0:00')"
    laps = [(f"{text} LIKE '{'_' * n}:__.%'", f"'0:{'0' * (2 - n)}' || {text}") for n in (1, 2)]
    signed = cell.then("signed", case((f"{word} > 0", after), *laps, otherwise=text))
    unsigned = f"substr({signed}, {case((dialect.matches(signed, '[-+]*'), '2'), otherwise='1')})"
    seconds = _seconds(cell, cell.then("clock", unsigned), ())
    sign = case((f"{signed} LIKE '-%'", "-1"), otherwise="1")
    is_time = f"{seconds} >= 0 AND rtrim({days}, '{DIGITS}') IN ('', '-') AND {days} <> '-'"
    value = f"round(({dialect.double.format(days)} * {DAY} + {sign} * {seconds}) * 1e6) / 1e6"
    return case((f"{text} IS NULL", "NULL"), (is_time, value), otherwise=stop)


def _seconds(cell: Cell, clock: str, zones: tuple[str, ...]) -> str:
    """A step with the seconds of text like 6:30:15.2 pm, or with NULL. A zone may follow."""
    dialect, double = cell.dialect, cell.dialect.double.format
    colon = dialect.find(f"{clock} || ':'", "':'")
    hours = cell.then("hours", f"substr({clock}, 1, {colon} - 1)")
    ending = cell.then("ending", f"ltrim({clock}, '{DIGITS}:.')")
    length = f"length({clock}) - length({ending})"
    rest = cell.then("rest", f"substr(substr({clock}, 1, {length}), length({hours}) + 1)")
    forms = ":[0-5][0-9]", ":[0-5][0-9]:[0-5][0-9]", ":[0-5][0-9]:[0-5][0-9].[0-9]*"
    is_odd = f"{hours} = '' OR rtrim({hours} || substr({rest}, 8), '{DIGITS}') <> ''"
    is_odd += f"\n        OR NOT ({dialect.matches(rest, *forms)})"
    minutes, seconds = double(f"substr({rest}, 2, 2)"), double(f"'0' || substr({rest}, 5)")
    within = cell.then("within", case((is_odd, "NULL"), otherwise=f"{minutes} * 60 + {seconds}"))
    half = f"({double(hours)} - 12 * floor({double(hours)} / 12)) * 3600 + {within}"
    clauses = [
        (f"{within} IS NULL", "NULL"),
        (dialect.matches(f"ltrim({ending})", "", *zones), f"{double(hours)} * 3600 + {within}"),
        (f"{double(hours)} > 12", "NULL"),
        (f"{ending} IN ('am', ' am')", half),
        (f"{ending} IN ('pm', ' pm')", f"43200 + {half}"),
    ]
    return cell.then("seconds", case(*clauses))
