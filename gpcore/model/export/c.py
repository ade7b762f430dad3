"""A model as C99 source that needs only the standard library."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from functools import cache

from gpcore.engine.primitives import LARGEST
from gpcore.model.encoding import LARGEST_INPUT, Column, Feature
from gpcore.model.export import spellings
from gpcore.model.export.program import Program, TargetLanguage, compile_scores, variable
from gpcore.model.formula import Model
from gpcore.model.grammar import DAY, PERCENT, SHEET_ERRORS, TRUTH, fold

_SOURCE = """\
/* A gpcore classifier, in C99. Link with -lm. */
#include <math.h>
#include <string.h>

#if defined(__FAST_MATH__) || defined(_M_FP_FAST) || __FINITE_MATH_ONLY__ \\
    || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__)
#error "-ffast-math, -Ofast and the like change this model's answers. Add -fno-fast-math."
#endif

/* Fusing a*b + c would change the last bit, and with it a label at the threshold. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC push_options
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif

#define GPCORE_CLASSES {count}
const char *const gpcore_labels[GPCORE_CLASSES] = {{{labels}}};

/* Numbers are within {largest:g}, or NAN if missing. Text is UTF-8, or NULL if missing. */
typedef struct {{
{members}
}} gpcore_row;
{helpers}
static void gpcore_scores(const gpcore_row *row, double scores[GPCORE_CLASSES])
{{
{body}
}}

/* The position in gpcore_labels of the row's class. Unless `probabilities` is NULL, it receives
   the probability of each class. It gives -1 for a number beyond {largest:g}, and for a
   category that is a spreadsheet's error, such as #REF!. */
int gpcore_predict(const gpcore_row *row, double *probabilities)
{{
    double scores[GPCORE_CLASSES], total = 0.0;
    int best = 0;
{check}    gpcore_scores(row, scores);
    for (int i = 1; i < GPCORE_CLASSES; i++)
        if (scores[i] > scores[best]) best = i;
    if (probabilities) {{
        for (int i = 0; i < GPCORE_CLASSES; i++)
            total += probabilities[i] = exp(scores[i] - scores[best]);
        for (int i = 0; i < GPCORE_CLASSES; i++) probabilities[i] /= total;
    }}
    return {choice}
}}

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC pop_options
#endif
"""

_CODE = """
static double gpcore_code(const char *cell, const char *const *categories, int count)
{
    for (int i = 0; cell && i < count; i++)
        if (!strcmp(cell, categories[i])) return i;
    return count;
}
"""

_SPELLS = """
/* The characters beyond ASCII that can be part of a category, and what each counts as. */
static const struct {{ long code; const char *text; }} gpcore_letters[] = {{
    {letters}
}};

/* Appends what the next character of a cell counts as, and gives the rest of the cell. */
static const unsigned char *gpcore_letter(const unsigned char *cell, char *key)
{{
    long code = *cell++;
    int more = (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);
    if (more) code &= 0x3f >> more;
    for (; more && *cell; more--) code = code << 6 | (*cell++ & 0x3f);
    if (code >= 0x1d400 && code <= 0x1d6a3) code = 'a' + (code - 0x1d400) % 26; /* of maths */
    if (code >= 'A' && code <= 'Z') code += 'a' - 'A';
    if ((code >= 9 && code <= 13) || (code >= 28 && code <= 31)) code = ' ';
    key[0] = code > 127 ? '\\377' : code < 32 || code == 127 ? '\\0' : (char)code;
    key[1] = '\\0';
    for (size_t i = 0; code > 127 && i < sizeof gpcore_letters / sizeof *gpcore_letters; i++)
        if (gpcore_letters[i].code == code) strcpy(key, gpcore_letters[i].text);
    return cell;
}}

/* Whether a cell spells one of the keys, which NULL ends. Case, spacing, the form of an accent or a
   dash, and a final full stop do not count. */
static int gpcore_spells(const char *cell, const char *const *keys)
{{
    char key[{room}] = "";
    size_t length = 0;
    for (const unsigned char *rest = (const unsigned char *)cell; rest && *rest;) {{
        if (length > {longest} || (length && key[length - 1] == '\\377')) return 0;
        rest = gpcore_letter(rest, key + length);
        if (strcmp(key + length, " ") || (length && key[length - 1] != ' '))
            length += strlen(key + length);
    }}
    length -= length && key[length - 1] == ' ';
    length -= length > 1 && key[length - 1] == '.';
    key[length] = '\\0';
    while (*keys && strcmp(key, *keys)) keys++;
    return *keys != NULL;
}}
"""

_IS_CODE = """
/* Whether a cell is one of the codes for "no record", whatever its padding and case. */
static int gpcore_is_code(const char *cell, const char *const *codes)
{
    for (const char *blank = " \\t\\r\\n"; cell && *codes; codes++) {
        const char *a = cell + strspn(cell, blank), *b = *codes;
        while (*b && (*a >= 'A' && *a <= 'Z' ? *a - 'A' + 'a' : *a) == *b) a++, b++;
        if (!*b && !a[strspn(a, blank)]) return 1;
    }
    return 0;
}
"""
_UNITS = {"date": ", in days since 1970-01-01", "time": ", in seconds"}
_MATHS_LETTERS = range(0x1D400, 0x1D6A4)


def _string(text: str) -> str:
    """A literal that is also safe in a comment: no trigraph, and no star to open or close one."""
    if "\0" in text:
        raise ValueError(f"C strings cannot hold the NUL character in {text!r}.")
    plain = (
        chr(b) if 32 <= b < 127 and chr(b) not in '"\\?*' else f"\\{b:03o}" for b in text.encode()
    )
    return f'"{"".join(plain)}"'


def _list(texts: Iterable[str]) -> str:
    return f"(const char *[]){{{''.join(f'{_string(text)}, ' for text in texts)}NULL}}"


def _cell(position: int, column: Column) -> str:
    """The member of the row, made missing where it is a declared code."""
    cell, rules = f"row->{variable(position, column)}", spellings.rules_of(column)
    if column.kind == "category":
        is_code = f"gpcore_is_code({cell}, {_list(rules.codes)})"
        return f"{is_code} ? NULL : {cell}" if rules.codes else cell
    whole = f"floor({cell})" if column.kind == "date" else cell
    value = cell if column.timed else whole
    is_code = " || ".join(f"{whole} == {code!r}" for code in rules.coded)
    return f"{is_code} ? NAN : {value}" if is_code else value


def _read(feature: Feature, column: Column) -> str:
    cell = variable(feature.column, column)
    if feature.kind in ("value", "hour"):
        hour = f"floor(({cell} - floor({cell})) * {DAY} + 0.5) / 3600"
        value = hour if feature.kind == "hour" else cell
        return f"(isnan({cell}) ? {float(feature.fill)!r} : {value})"
    if column.kind == "category" and spellings.is_folded(column):
        return _read_folded(cell, feature, column)
    if feature.kind == "code":
        return f"gpcore_code({cell}, gpcore_categories_{feature.column}, {len(column.categories)})"
    if feature.kind == "indicator":
        holds = f"{cell} && !strcmp({cell}, {_string(feature.category or '')})"
    else:
        holds = f"!{cell} || !*{cell}" if column.kind == "category" else f"isnan({cell})"
    return f"({holds} ? 1.0 : 0.0)"


def _read_folded(cell: str, feature: Feature, column: Column) -> str:
    keys = _keys(column)
    if feature.kind != "code":
        return f"(double)gpcore_spells({cell}, {_list(keys[feature.category])})"
    choices = [
        f"gpcore_spells({cell}, {_list(keys[category])}) ? {code}.0 : "
        for code, category in enumerate(column.categories)
    ]
    return f"({''.join(choices)}{len(column.categories)}.0)"


def _keys(column: Column) -> dict[str | None, list[str]]:
    """With accents apart from their letters, so that a cell can be folded a character at a time."""
    keys = spellings.keys_of(column)
    return {own: [unicodedata.normalize("NFD", key) for key in keys[own]] for own in keys}


@cache
def _folded_characters() -> dict[str, str]:
    """What `fold` makes of each character beyond ASCII that it changes, with accents apart."""
    found = {}
    for character in map(chr, range(0x80, 0x30000)):
        is_odd = unicodedata.normalize("NFKD", character).casefold() != character
        if is_odd or re.match("C[cf]|P[dif]|Z", unicodedata.category(character)):
            found[character] = unicodedata.normalize("NFD", fold(f"|{character}|"))[1:-1]
    return found


def _spells(keys: list[str]) -> str:
    """The source of `gpcore_spells`, with a table of just the characters that these keys need."""
    wanted = "\n".join([" ", *keys, *(f"{key}." for key in keys)])
    letters = {c: c for c in wanted if not c.isascii()} | _folded_characters()
    entries = [
        f"{{{ord(character):#x},{_string(text)}}},".replace(" ", "\\040")
        for character, text in sorted(letters.items())
        if text in wanted and ord(character) not in _MATHS_LETTERS
    ]
    longest = max(len(key.encode()) for key in (*keys, " ")) + 2  # with a full stop and a space
    lines = textwrap.wrap(" ".join(entries), 96, break_long_words=False, break_on_hyphens=False)
    return _SPELLS.format(letters="\n    ".join(lines), longest=longest, room=2 * longest + 2)


_C = TargetLanguage(
    {
        "where": "({0} ? {1} : {2})",
        "and": "({0} && {1})",
        "or": "({0} || {1})",
        "not": "!({0})",
        "saturate": f"fmax(fmin({{0}}, {LARGEST!r}), {-LARGEST!r})",
        "minimum": "fmin({0}, {1})",
        "maximum": "fmax({0}, {1})",
        "abs": "fabs({0})",
    },
    repr,
    _read,
    line_break="\n        ",
)


def write(model: Model) -> str:
    program, scores = compile_scores(model, _C)
    body = [
        f"const {_type(column)}{variable(position, column)} = {_cell(position, column)};"
        for position, column in program.columns.items()
    ]
    body += [f"const double {step.name} = {step.text};" for step in program.steps]
    body += [f"scores[{i}] = {name};" for i, name in enumerate(scores)]
    members = [_member(position, column) for position, column in program.columns.items()]
    if not members:
        members, body = ["char unused; /* this model reads no column */"], ["(void)row;", *body]
    faults = [_fault(f"row->{variable(i, own)}", own) for i, own in program.columns.items()]
    cut_off = f"scores[1] > {model.boundary!r}; /* log-odds of the cut-off, {model.threshold} */"
    return _SOURCE.format(
        choice=cut_off if model.boundary else "best;",
        check="".join(f"    if ({fault}) return -1;\n" for fault in faults if fault),
        count=len(model.classes),
        labels=", ".join(_string(str(label)) for label in model.classes),
        largest=LARGEST_INPUT,
        members="\n".join(f"    {line}" for line in members),
        helpers=_helpers(program),
        body="\n".join(f"    {line}" for line in body),
    )


def _fault(cell: str, column: Column) -> str:
    """Holds where `predict` would refuse the cell."""
    if column.kind != "category":
        return f"fabs({cell}) > {LARGEST_INPUT:g}"
    errors = [text for text in SHEET_ERRORS if text not in column.categories]
    is_error = f"{cell} && *{cell} == '#' && strpbrk({cell}, \"!?\")\n        "
    return f'{is_error}&& strstr("{" ".join(errors)}", {cell})' if column.reading else ""


def _type(column: Column) -> str:
    return "char *" if column.kind == "category" else "double "


def _member(position: int, column: Column) -> str:
    reading, unit = spellings.reading_of(column), _UNITS.get(column.kind, "")
    unit += ", with the time of day as a fraction" * column.timed
    if marks := [mark for mark in (reading.unit, reading.currency) if mark not in ("", TRUTH)]:
        unit = ", with 12% as 0.12" if PERCENT in marks else f", in {_string(' '.join(marks))}"
    member = "const " * (column.kind == "category") + _type(column) + variable(position, column)
    return f"{member}; /* {_string(column.header)}{unit} */"


def _helpers(program: Program) -> str:
    columns = {i: column for i, column in program.columns.items() if column.kind == "category"}
    folded = {i: _keys(column) for i, column in columns.items() if spellings.is_folded(column)}
    asked = {i: spellings.asked(columns[i], program.features, i) for i in folded}
    keys = [key for i in folded for own in asked[i] for key in folded[i][own]]
    coded = [position for position in program.coded if position not in folded]
    source = _CODE * bool(coded) + (_spells(keys) if folded else "")
    source += _IS_CODE * any(spellings.reading_of(column).codes for column in columns.values())
    for position in coded:
        texts = ",\n    ".join(map(_string, program.columns[position].categories))
        source += (
            f"\nstatic const char *const gpcore_categories_{position}[] = {{\n    {texts}\n}};\n"
        )
    return source
