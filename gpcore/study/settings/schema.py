"""Reading a YAML file and checking it against a schema, with messages for people.

Its libraries are imported late, since every job imports this module and none uses it.
"""

import json
from pathlib import Path
from typing import Any

from gpcore.study.errors import StudyError, unknown


def read_yaml(path: Path) -> Any:
    """Plain JSON data. It is YAML 1.2, as for DVC: `1e-3` is a number and `no` is text."""
    from ruamel.yaml import YAML, YAMLError
    from ruamel.yaml.constructor import DuplicateKeyError

    try:
        data = YAML(typ="safe", pure=True).load(path.read_text(encoding="utf-8"))
        json.dumps(data)
    except UnicodeDecodeError:
        raise StudyError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except DuplicateKeyError as error:
        line = error.problem_mark.line + 1
        raise StudyError(f"Line {line} of {path} repeats a key. Remove one of the two.") from None
    except (YAMLError, TypeError, ValueError) as error:
        raise StudyError(f"{path} is not valid: {error}\nPut unusual text in quotes.") from None
    return data


def validate(data: Any, schema: Path, source: str) -> None:
    """Raise a `StudyError` for the most telling way in which `data` breaks `schema`."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    errors = list(Draft202012Validator(read_yaml(schema)).iter_errors(data))
    # A mistyped key also leaves a required one missing, and the first is the better clue.
    mistyped = [error for error in errors if error.validator == "additionalProperties"]
    if errors:
        raise _explain(best_match(mistyped or errors), source)


def _explain(error: Any, source: str) -> StudyError:
    place = ".".join(map(str, error.absolute_path))
    where = f"{source}, under {place}" if place else source
    schema: Any = error.schema
    if error.validator == "additionalProperties":
        known = schema.get("properties", {})
        return unknown("key", next(key for key in error.instance if key not in known), known, where)
    if error.validator == "enum":
        return unknown(schema.get("title", "value"), error.instance, schema["enum"], where)
    if error.validator == "pattern" and "description" in schema:
        return StudyError(f"Correct {where}: {error.instance!r} is not {schema['description']}.")
    return StudyError(f"Correct {where}: {error.message}.")
