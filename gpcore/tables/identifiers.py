"""Columns that name or count the rows, or whom they are about, and so say nothing of new ones."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from gpcore.model.grammar import words_of

FEWEST_ROWS = 20  # with fewer, any column can look like an id
FEWEST_SUBJECTS = 8  # fewer may be kinds of customer, or school subjects
MOST_ROWS_A_CODE, MOST_ROWS_A_NAME = 20, 8  # on average; more suggest a kind, not a person

# These match a name as `words_of` gives it.
_SUBJECTS = (
    "patient|subject|subj|participant|respondent|person|individual|customer|cust|client|user|"
    "member|student|employee|borrower|donor|player|animal|"
    "patienten|kunden?|teilnehmer|paciente|paziente|cliente|usuario|klant|pacjenta?|"
    "пациента?|клиента?"
)
_HOLDERS = "account|acct|household|family|device|session|serial|case|policy|record"
_TAGS = "id|no|nr|num|number|code|key|ref|identifier|nummer|n[uú]m[eé]ro|номер|код"
_SUBJECT = re.compile(
    rf"^({_SUBJECTS}|mrn|pid|uid|usubjid)$|\b({_SUBJECTS}) ?name$"
    rf"|\b({_SUBJECTS}|{_HOLDERS}) ?({_TAGS})$|^({_TAGS}) (de |du )?({_SUBJECTS})$"
    r"|(患者|病人|客户|顧客|用户|会員|会员) ?(id|编号|番号|号)$"
)
_ID = re.compile(r"\b(id|uuid|guid|identifier)$|^id |^row ?n")
_MAYBE_ID = re.compile(r"\b(key|row|no|nr|number|code)$|^(column \d+|index)$|^unnamed")
_MEASURE = re.compile(r"\b(year|age)s?\b")
_KIND = re.compile(
    r"\b(zip|post|town|city|county|region|district|area|branch|store|shop|site|product|sku|item|"
    r"model|type|class|cat|group|level|diag|icd|dep)"
)
_HASH = r"(?i)[0-9a-f]{8}[0-9a-f-]*"


def identifiers(X: pd.DataFrame, asked: Collection[str]) -> list[str]:
    """Those not `asked` for, by their names and values alone, so that no label has a say."""
    return [name for name in X.columns if name not in asked and _is_identifier(name, X[name])]


def may_be_id(name: str, cells: pd.Series) -> bool:
    """Whether it names no kind, and holds many numbers, or many texts with few rows each.

    Even a measurement tells people apart, if it is copied into each of their rows.
    """
    words = words_of(name)
    if cells.dtype.kind in "Mm" or _KIND.search(words) or _MEASURE.search(words):
        return False
    values = pd.Series(cells.dropna().unique())
    if len(values) < FEWEST_ROWS or cells.dtype.kind == "f":
        return FEWEST_ROWS <= len(values) < cells.count()
    is_coded = values.astype(str).str.contains(r"[\d@]").mean() > 0.9
    return bool(cells.count() <= len(values) * (MOST_ROWS_A_CODE if is_coded else MOST_ROWS_A_NAME))


def is_named_as_id(name: str) -> bool:
    return bool(_ID.search(words_of(name)) or _SUBJECT.search(words_of(name)))


def _is_identifier(name: str, cells: pd.Series) -> bool:
    present, words, named = cells.dropna(), words_of(name), is_named_as_id(name)
    distinct, is_number = present.nunique(), cells.dtype.kind in "iuf"
    if cells.dtype.kind in "Mm" or distinct < (3 if named else FEWEST_ROWS):
        return False
    if is_number and (present % 1).any():
        return False
    mostly_distinct = distinct > 0.9 * len(present)
    if named and (mostly_distinct or distinct >= FEWEST_ROWS):
        return True
    if is_number:
        if named:
            return distinct >= FEWEST_SUBJECTS and bool(_SUBJECT.search(words))
        counts_rows = distinct == len(cells) and np.ptp(present) < 1.5 * distinct
        if counts_rows and not _MEASURE.search(words):
            return True
        return mostly_distinct and bool(_MAYBE_ID.search(words))
    if mostly_distinct:
        return True
    values = pd.Series(present.unique()).astype(str)
    if named:
        is_coded = " " in words or values.str.contains(r"\d").all()
        return distinct >= FEWEST_SUBJECTS and bool(_SUBJECT.search(words)) and is_coded
    if distinct > 0.5 * len(cells):  # a ticket may be shared by a few rows
        return bool(values.str.contains(r"\d{3}").mean() > 0.9)
    return not _KIND.search(words) and _are_serial(values)


def _are_serial(values: pd.Series) -> bool:
    """Whether nearly all are hashes, or one prefix and a number of three digits or more."""
    prefixes = values.str.extract(r"^(\D+)\d{3}[\d-]*$")[0]
    hashes = values.str.fullmatch(_HASH) & values.str.contains("(?i)[a-f]")
    return bool((prefixes.value_counts() > 0.9 * len(values)).any() or hashes.mean() > 0.9)
