"""A model as C99 source that needs only the standard library."""

from gpcore.engine.primitives import LARGEST
from gpcore.model.encoding import LARGEST_INPUT, Column, Feature
from gpcore.model.export import spellings
from gpcore.model.export.program import Program, TargetLanguage, compile_scores, variable
from gpcore.model.formula import Model
from gpcore.model.grammar import PERCENT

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
   the probability of each class. */
int gpcore_predict(const gpcore_row *row, double *probabilities)
{{
    double scores[GPCORE_CLASSES], total = 0.0;
    int best = 0;
    gpcore_scores(row, scores);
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
/* Whether a cell spells one of the keys, which NULL ends. Case, spacing and a final full stop do
   not count. */
static int gpcore_spells(const char *cell, const char *const *keys)
{
    for (; *keys; keys++) {
        const char *a = cell ? cell + strspn(cell, " ") : "", *b = *keys;
        while (*b && (*a >= 'A' && *a <= 'Z' ? *a - 'A' + 'a' : *a) == *b) {
            a += *a == ' ' ? strspn(a, " ") : 1;
            b++;
        }
        a += *a == '.' && b != *keys;
        if (!*b && !a[strspn(a, " ")]) return 1;
    }
    return 0;
}
"""


def _string(text: str) -> str:
    """A literal that is also safe in a comment: no trigraph, and no star to open or close one."""
    if "\0" in text:
        raise ValueError(f"C strings cannot hold the NUL character in {text!r}.")
    plain = (
        chr(b) if 32 <= b < 127 and chr(b) not in '"\\?*' else f"\\{b:03o}" for b in text.encode()
    )
    return f'"{"".join(plain)}"'


def _read(feature: Feature, column: Column) -> str:
    cell = f"row->{variable(feature.column, column)}"
    if feature.kind == "value":
        value = f"floor({cell})" if column.kind == "date" else cell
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
    def spells(texts: list[str]) -> str:
        return f"gpcore_spells({cell}, (const char *[]){{{', '.join(map(_string, texts))}, NULL}})"

    if feature.kind == "missing":
        return f"(double){spells(spellings.missing_keys(column))}"
    keys = spellings.category_keys(column)
    if feature.kind == "indicator":
        return f"(double){spells(keys[feature.category or ''])}"
    choices = [f"{spells(keys[text])} ? {code}.0 : " for code, text in enumerate(column.categories)]
    return f"({''.join(choices)}{len(keys)}.0)"


_C = TargetLanguage(
    {
        "where": "({0} ? {1} : {2})",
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
    body = [f"const double {step.name} = {step.text};" for step in program.steps]
    body += [f"scores[{i}] = {name};" for i, name in enumerate(scores)]
    members = [_member(position, column) for position, column in program.columns.items()]
    if not members:
        members, body = ["char unused; /* this model reads no column */"], ["(void)row;", *body]
    cut_off = f"scores[1] > {model.boundary!r}; /* log-odds of the cut-off, {model.threshold} */"
    return _SOURCE.format(
        choice=cut_off if model.boundary else "best;",
        count=len(model.classes),
        labels=", ".join(_string(str(label)) for label in model.classes),
        largest=LARGEST_INPUT,
        members="\n".join(f"    {line}" for line in members),
        helpers=_helpers(program),
        body="\n".join(f"    {line}" for line in body),
    )


def _member(position: int, column: Column) -> str:
    kind = "const char *" if column.kind == "category" else "double "
    unit = ", in days since 1970-01-01" if column.kind == "date" else ""
    if marks := spellings.decorations(column):
        unit = ", with 12% as 0.12" if PERCENT in marks else f", in {_string(' '.join(marks))}"
    return f"{kind}{variable(position, column)}; /* {_string(column.header)}{unit} */"


def _helpers(program: Program) -> str:
    columns = program.columns
    folded = {i for i, c in columns.items() if c.kind == "category" and spellings.is_folded(c)}
    coded = [position for position in program.coded if position not in folded]
    source = _CODE * bool(coded) + _SPELLS * bool(folded)
    for position in coded:
        texts = ",\n    ".join(map(_string, program.columns[position].categories))
        source += (
            f"\nstatic const char *const gpcore_categories_{position}[] = {{\n    {texts}\n}};\n"
        )
    return source
