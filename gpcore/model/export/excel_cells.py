"""The part of a spreadsheet formula that reads cells, and a sheet's literals and limits."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NoReturn

from gpcore.model.encoding import LARGEST_INPUT, Column, Feature
from gpcore.model.export import spellings
from gpcore.model.export.spellings import rules_of
from gpcore.model.grammar import DAY, LAST_SHORT_YEAR, MONTH_NAMES, PERCENT

MAX_CHARACTERS = 8192
MAX_STRING = 255
MAX_SHEET_COLUMNS = 16_384
MAX_CHOICES = 30  # LibreOffice's CHOOSE takes no more
_POINT = "MID(1/2,2,1)"  # the sheet's own decimal mark
_MONTHS = '"' + "".join(name[:3] for name in MONTH_NAMES) + '"'
_PARTS = "YEAR", "MONTH", "DAY"
_MOST_IRREGULAR = 1500  # characters of a column's odd spellings; a rarer one gives an error
# Text that a sheet may take for a date, a time, a price or the like.
_CONVERTIBLE = re.compile(r"(\W*|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\D*)\d", re.I)


def _length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2  # as Excel counts


def check_length(text: str) -> None:
    if _length(text) > MAX_CHARACTERS:
        refuse(
            f"it is longer than Excel's limit of {MAX_CHARACTERS:,} characters. "
            "Fit a smaller model, or export it in another format"
        )


def refuse(reason: str) -> NoReturn:
    raise ValueError(f"This model cannot be written as a spreadsheet formula: {reason}.")


def number(value: float) -> str:
    return "0" if abs(value) < sys.float_info.min else repr(value).removesuffix(".0").upper()


def string(text: str) -> str:
    if _length(text) > MAX_STRING:
        refuse(f"{text[:20]!r}... is longer than Excel's limit of {MAX_STRING} characters")
    if "\0" in text:
        refuse(f"{text!r} holds a NUL character")
    # A tab or a line break would split the formula over cells as it is pasted.
    escaped = re.sub("[\x01-\x1f]", lambda c: f'"&CHAR({ord(c[0])})&"', text.replace('"', '""'))
    return f'"{escaped}"'


def array(values: Sequence[str]) -> str:
    places = ",".join(str(place + 1) for place in range(len(values)))
    return f"CHOOSE({{{places}}},{','.join(values)})"


def _long_string(text: str) -> str:
    return "&".join(string(text[start : start + 120]) for start in range(0, len(text), 120))


def _is_listed(value: str, texts: Sequence[str]) -> str:
    listed = _long_string(f"|{'|'.join(texts)}|")
    return f'ISNUMBER(FIND("|"&{value}&"|",{listed}))'


def _substituted(text: str, changes: dict[str, str]) -> str:
    for old, new in changes.items():
        text = f"SUBSTITUTE({text},{string(old)},{string(new)})"
    return text


class SheetCells:
    """Reads features from row 2 of a sheet with this header, and keeps what must be checked.

    A number is read at each use, so that is kept short, and takes whatever it cannot convert for a
    missing cell. `doubts` then finds the cells that are no mark of one.
    """

    def __init__(self, header: Sequence[str]) -> None:
        self._header = list(header)
        self._plain: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)  # by their markers
        self._words: dict[str, Column] = {}  # the cells of categories that fold
        self._doubts: dict[str, None] = {}

    def read(self, feature: Feature, column: Column) -> str:
        cell = self._cell(column)
        if column.kind == "category":
            return self._category(cell, feature, column)
        read = {"number": self._number, "date": self._date, "time": self._time}[column.kind]
        value = read(cell, column)
        whole = f"INT({value})" if column.timed else value
        tests = [f'({cell}<>"")', *(f"({whole}+0<>{number(c)})" for c in rules_of(column).coded)]
        codes = [code for code in rules_of(column).codes if re.search(r"\d", code)]
        is_number = column.kind == "number" and spellings.is_plain(column)
        if codes and not (is_number and all(re.fullmatch(r"-?[\d.,]+", code) for code in codes)):
            tests.append(f"NOT({_is_listed(f'LOWER(TRIM({cell}))', codes)})")  # lest they convert
        if feature.kind == "hour":
            value = f"MOD(ROUND({value}*{DAY},0),{DAY})/3600"
        value += "".join(f"/{test}" for test in tests)  # an error if the cell is missing
        if feature.kind == "missing":
            return f"IF(ISERROR({value}),1,0)"
        return f"IFERROR({value},{number(float(feature.fill))})"

    def doubts(self) -> list[str]:
        """Counts that are above zero if a cell that was read may not be what gpcore makes of it."""
        counts = list(self._doubts)
        for markers, plain in self._plain.items():
            for start in range(0, len(plain), MAX_CHOICES):
                cells = array(list(plain)[start : start + MAX_CHOICES])
                # With an exponent after it, text that is a date or a price is no number.
                is_number = f'ISNUMBER((SUBSTITUTE(TRIM({cells}),",","?")&"E0")+0)*({_POINT}=".")'
                is_known = f"{is_number}+{_is_listed(f'LOWER(TRIM({cells}))', markers)}"
                is_huge = f"ISNUMBER(LN(ABS({cells})-{number(LARGEST_INPUT)}))"
                is_odd = f"ISERR({cells})+{is_huge}+ISTEXT({cells})*({is_known}=0)"
                counts.append(f"SUMPRODUCT({is_odd})")
        return counts + self._odd_letters()

    def _odd_letters(self) -> list[str]:
        """Counts the characters that LOWER may not fold as gpcore does, in new spellings."""
        texts, letters = [], set(map(chr, (*range(0x20, 0x7F), *range(0xC0, 0x100))))
        for column in self._words.values():
            folding = spellings.folding(column, ())
            seen = "".join(column.categories)
            letters |= set(filter(folding.is_regular, seen + seen.upper() + seen.lower()))
        for cell, column in self._words.items():
            odd = [text for text in spellings.written(column) if not letters.issuperset(text)]
            sizes = accumulate(len(text) + 1 for text in odd)
            odd = [text for text, size in zip(odd, sizes, strict=True) if size < _MOST_IRREGULAR]
            text = f'IFERROR({cell}&"","")'
            texts.append(f'IF({_is_listed(cell, odd)},"",{text})' if odd else text)
        if not texts:
            return []
        text, alphabet = "&".join(texts), _long_string("".join(sorted(letters)))
        longest = (max(map(len, column.categories), default=0) for column in self._words.values())
        most = 100 + 2 * sum(longest)
        each = f'MID({text}&REPT(" ",{most}),ROW($1:${most}),1)'
        is_error = f'ISNUMBER(SEARCH("#???*!",{text}))'  # saved as text
        is_long = f"(LEN({text})>{most})"
        return [f"SUMPRODUCT(1*ISERROR(FIND({each},{alphabet})))", is_long, is_error]

    def _cell(self, column: Column) -> str:
        name = column.header if column.header in self._header else column.name
        if name not in self._header:
            refuse(f"the sheet has no column {column.header!r}")
        place, letters = self._header.index(name) + 1, ""
        if place > MAX_SHEET_COLUMNS:
            refuse(f"{name!r} lies past a sheet's {MAX_SHEET_COLUMNS:,} columns")
        while place:
            place, letter = divmod(place - 1, 26)
            letters = chr(ord("A") + letter) + letters
        return f"{letters}2"

    def _expect(self, cell: str, column: Column, is_read: str) -> None:
        """Doubt an error, and text that is neither missing nor meets the test."""
        is_marker = _is_listed(f"LOWER(TRIM({cell}))", spellings.markers(column))
        is_known = f"IFERROR({is_read},0)+{is_marker}"
        self._doubts[f"ISERR({cell})+ISLOGICAL({cell})+ISTEXT({cell})*({is_known}=0)"] = None

    def _number(self, cell: str, column: Column) -> str:
        """The cell, with its text made into what the sheet converts to the right number."""
        if spellings.is_plain(column):
            self._plain[tuple(spellings.markers(column))][cell] = None
            if not spellings.may_be_truth(column):
                self._doubts[f"ISLOGICAL({cell})"] = None
            return cell
        formats = spellings.number_formats(column)
        decimal, groups = spellings.decimal_and_groups(column)
        marks = set(re.findall("[^-#() \u2212]+", " ".join(formats)))
        around = dict.fromkeys(sorted(marks, key=lambda mark: (-len(mark), mark)), "")
        signs = {"(": "-", ")": "", "\u2212": "-"}
        signs = {sign: signs[sign] for sign in signs if sign in "".join(formats)}
        signed = f"TRIM({_substituted(cell, around | signs)})"
        plain = _substituted(signed, dict.fromkeys(groups, ""))
        exponent = "E-2" if PERCENT in marks else "E0"
        value = f'(SUBSTITUTE({plain},"{decimal}",{_POINT})&"{exponent}")'
        core = f'TRIM(SUBSTITUTE({signed},"-",""))'
        form = f'SUBSTITUTE(TRIM({cell}),{core},"#")'
        tests = [f"ISNUMBER({value}+0)", _is_listed(form, list(formats))]
        other = "," if decimal == "." else "."
        banned = [other] * (other not in groups) + ["  "] * (" " in groups)
        tests += [f'ISERROR(FIND("{text}",{cell}))' for text in banned]
        if groups:  # either none, or those that a whole part of its size has
            lost = f"LEN({signed})-LEN({plain})"
            last = _substituted(core, dict.fromkeys(groups, "#"))
            is_grouped = f'ISNUMBER(SEARCH("#???{decimal}",{last}&"{decimal}"))*(LEFT({core})<>"0")'
            size = f"ABS({value})" + "*100" * (PERCENT in marks)
            tests.append(f"IF({lost}=0,1,{is_grouped}*({lost}=INT((LEN(INT({size}))-1)/3)))")
        self._expect(cell, column, "*".join(tests) + f'+({cell}="0")')
        stored = f"ABS(IF(ISNUMBER({cell}),{cell},0))"
        coded = "".join(f"*({stored}<>{number(abs(code))})" for code in rules_of(column).coded)
        self._doubts[f"({stored}>{number(rules_of(column).largest)}){coded}"] = None
        if decimal == ",":
            self._doubts[f'({_POINT}=".")*{_is_misread(stored, column)}{coded}'] = None
        return f"IF(ISTEXT({cell}),{value},{cell})"

    def _date(self, cell: str, column: Column) -> str:
        """Days since 1970, from a stored date, or from text in ISO's or the commonest format."""
        formats, stored = spellings.date_formats(column), f"IF(ISNUMBER({cell}),{cell},1)"
        value, is_read = cell, f'ISNUMBER({cell}+0)*(SEARCH("????-??-??",{cell})=1)'
        is_read += f'*OR(LEN({cell})={{10,16,19}})*ISERROR(SEARCH("m",{cell}))'
        if formats[0] != spellings.ISO and "%q" not in formats[0]:
            laid_out, is_laid_out = _laid_out(cell, formats[0], column.last_short_year)
            value = f'IF(ISTEXT({cell})*ISERROR(SEARCH("????-??-??",{cell})),{laid_out},{cell})'
            is_read = f"IFERROR({is_read},0)+IFERROR({is_laid_out},0)"
        self._expect(cell, column, is_read)
        if "%y" in "".join(formats) and column.last_short_year > LAST_SHORT_YEAR:
            # A sheet takes 30 for 1930 as it loads the cell.
            self._doubts[f"ISNUMBER({cell})*(YEAR({stored})<={1900 + column.last_short_year})"] = (
                None
            )
        if any(re.match("%[dm].%[dm]", form) for form in formats):
            # A sheet with another order swapped some days and months as it loaded them.
            month = 2 if spellings.reading_of(column).dates == "day-first" else 1
            differs = f'(IFERROR(MONTH(DATEVALUE("1/2/2000")),0)<>{month})'
            may_be_swapped = f"ISNUMBER({cell})*(DAY({stored})<13)*(DAY({stored})<>MONTH({stored}))"
            self._doubts[f"IFERROR({differs}*{may_be_swapped},0)"] = None
        if "%d" not in formats[0]:  # it takes 03.2021 for a fraction, and Mar-21 for 21 March
            self._doubts[f"ISNUMBER({cell})*(MOD({stored},1)+DAY({stored})<>1)"] = None
        seconds = f"INT(ROUND(({value}-DATE(1970,1,1))*{DAY},3))"
        return f"({seconds}/{DAY})" if column.timed else f"(INT({value})-DATE(1970,1,1))"

    def _time(self, cell: str, column: Column) -> str:
        """Seconds. A sheet stores a time as a part of a day."""
        colon, end = f'FIND(":",{cell})', f"LEN({cell})"
        is_clock = f'OR({end}-{colon}={{2,5}})*(MID({cell},{end}-2,1)=":")'
        is_clock += "".join(f'*(MID({cell},{at},1)<"6")' for at in (f"{colon}+1", f"{end}-1"))
        self._expect(cell, column, f"ISNUMBER({cell}+0)*{is_clock}")
        return f"ROUND({cell}*{DAY},6)"

    def _category(self, cell: str, feature: Feature, column: Column) -> str:
        asked = column.categories if feature.kind == "code" else (feature.category,)
        if spellings.is_folded(column):
            self._words[cell] = column
        tests = self._tests(cell, column, asked)
        if feature.kind != "code":
            return f"IF({tests[0]},1,0)"
        count = len(tests)
        code = f"({count}" + "".join(f"-{count - i}*{test}" for i, test in enumerate(tests)) + ")"
        check_length(code)
        return code

    def _tests(self, cell: str, column: Column, asked: Sequence[str | None]) -> list[str]:
        """Whether the cell is each category, or missing for None. A sheet stores `true` as a
        boolean, `00501` as 501 and `1/2` as a date, so those stand for the text."""
        stored, tests = spellings.stored(column), []
        number_of = {own: n for n in stored if isinstance(n, float) for own in stored[n]}
        codes, spelled = list(rules_of(column).codes), _spellings(cell, column, asked)
        is_code = _is_listed(_substituted(f"TRIM({cell})", spellings.capitals_of(codes)), codes)
        for category, test in zip(asked, spelled, strict=True):
            if category is None:
                tests.append(f"IF(ISNA({cell}),TRUE,{f'OR({test},{is_code})' if codes else test})")
                continue
            if category.upper() in ("TRUE", "FALSE"):
                alike = [(text or "").upper() for text in stored[category.title()]]
                if alike.count(category.upper()) > 1:
                    self._doubts[f"ISLOGICAL({cell})"] = None
                test = f"IF(ISLOGICAL({cell}),{cell}={category.upper()},{test})"
            elif (value := number_of.get(category)) is not None:
                if len(stored[value]) > 1:
                    self._doubts[f"ISNUMBER({cell})*({cell}={number(value)})"] = None
                if category != f"{value:.0f}":
                    test = f"IF(ISNUMBER({cell}),{cell}={number(value)},{test})"
            elif re.fullmatch(r"\d{16,}", category):  # a sheet keeps 15 digits
                self._doubts[f"ISNUMBER({cell})"] = None
            elif _CONVERTIBLE.match(category):
                test = f"IF(ISNUMBER({cell}),IFERROR({cell}={string(category)}+0,FALSE),{test})"
            tests.append(test)
        return tests


def _laid_out(cell: str, form: str, last_short_year: int) -> tuple[str, str]:
    """The date of text in this format, with two digits or three letters for a day or a month; and
    whether that date, written in the format, gives the text back."""
    text, start, fields = f"LOWER(TRIM({cell}))", 1, {"d": "1"}
    parts = re.split("%(.)", form)  # literals, with the names of the fields between them
    for literal, name in zip(parts[::2], parts[1::2], strict=False):
        start += len(literal) + (width := {"Y": 4, "b": 3}.get(name, 2))
        fields[name] = f"MID({text},{start - width},{width})"
    year = fields.get("Y") or f"{fields['y']}+1900+100*({fields['y']}+0<={last_short_year})"
    month = fields.get("m") or f"(FIND({fields['b']},{_MONTHS})+2)/3"
    day = f"DATE({year},{month},{fields['d']})"
    shown = {"Y": f"YEAR({day})", "b": f"MID({_MONTHS},3*MONTH({day})-2,3)"}
    shown |= {key: f"RIGHT(0&{part}({day}),2)" for key, part in zip("ymd", _PARTS, strict=True)}
    written = [shown[part] if i % 2 else string(part) for i, part in enumerate(parts) if part]
    return day, f"1*EXACT({'&'.join(written)},{text})"


def _is_misread(stored: str, column: Column) -> str:
    """A sheet with a decimal point loads 0,125 as 125, and 3.500 as 3.5. This looks for both."""
    low, high = column.low or 0.0, column.high or 0.0
    has_three_places = any(round(end, 2) != round(end, 3) == end for end in (low, high))
    least = 0.0 if has_three_places else 2 * column.size
    too_large = "0" if rules_of(column).grouped else f"{stored}>{number(least)}"
    if not spellings.has_grouping_points(column):
        return f"({too_large})*(MOD({stored},1)=0)"
    too_small = f"AND({stored}>0,{stored}<{number(min(low, 1000.0))})"
    return f"IF(MOD({stored},1)=0,OR({too_large},{too_small}),{stored}<1000)"


def _spellings(cell: str, column: Column, asked: Sequence[str | None]) -> Iterator[str]:
    """Whether the cell's text spells each of these. EXACT is needed, as `=` ignores case."""
    if not spellings.is_folded(column):
        yield from (f"EXACT({cell},{string(own)})" if own else f'{cell}=""' for own in asked)
        return
    folding = spellings.folding(column, asked)
    changes = {old: new for old, new in folding.replacements.items() if old == old.lower()}
    key = _substituted(f"LOWER(TRIM({cell}))", changes)
    for category in asked:
        keys = folding.keys[category]
        keys = [own for own in keys if own == "." or own[-1:] != "."] + [f"{k}." for k in keys if k]
        tests = [f"EXACT({key},{{{','.join(map(string, keys))}}})"] * bool(keys)
        tests += [
            f"EXACT({cell},{string(text)})"
            for text, own in spellings.written(column).items()
            if own == category and not all(map(folding.is_regular, text))
        ]
        yield f"OR({','.join(tests or ['FALSE'])})"
