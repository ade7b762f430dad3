"""Checks the methods that a study's optional sections name, before any run is spent on them."""

from pathlib import Path
from typing import Any

from gpcore.study.errors import StudyError, unknown
from gpcore.study.settings.schema import validate

_SCHEMA = Path(__file__).with_name("sections.schema.yaml")
_NAME_NO_METHOD = ("histograms", "groups", "held_out", "design", "caveat", "dataset")
_SWEEP_SIGMA2 = ("vrm", "replicated_vrm", "fine_sweep", "stages", "replicated_stages")
_MAY_SWEEP = ("short", "methods")


def check_sections(study: dict[str, Any], path: Path) -> None:
    """Raise a `StudyError` if the `report` of a study file cannot be written."""
    validate(study["report"], _SCHEMA, f"the report section of {path}")
    check_roles(study["report"], study["methods"], str(path))
    if showcase := study["report"].get("showcase"):
        for name in showcase["methods"]:
            if showcase["dataset"] not in (own := study["methods"][name]["datasets"]):
                where = f"report.showcase of {path}, for the method {name!r}"
                raise unknown("data set", showcase["dataset"], own, where)


def methods_of(roles: dict[str, Any]) -> set[str]:
    """Those that have any role in a section."""
    return {name for role in roles.keys() - _NAME_NO_METHOD for name in _names(roles[role])}


def _names(value: str | list[str] | dict[str, str]) -> list[str]:
    if isinstance(value, dict):
        return list(value.values())
    return [value] if isinstance(value, str) else value


def check_roles(report: dict[str, Any], methods: dict[str, Any], source: str) -> None:
    """`report` has passed sections.schema.yaml, and `methods` have their defaults filled in."""
    for section, roles in report.items():
        # These come last, since they are checked against the method that plays vrm.
        matched = ("speed_ups", "variants") if section == "vicinal" else ()
        for role in sorted(roles, key=matched.__contains__):
            if role in _NAME_NO_METHOD:
                continue
            where = f"report.{section}.{role} of {source}"
            for name in _names(roles[role]):
                if name not in methods:
                    raise unknown("method", name, methods, where)
                if role in matched:
                    need = _unmet_match(methods[name], methods[roles["vrm"]])
                elif role in _MAY_SWEEP:
                    need = None
                else:
                    need = _unmet_need(role, methods[name])
                if need:
                    raise StudyError(f"Correct {where}: the method {name!r} must {need}.")


def _unmet_need(role: str, method: dict[str, Any]) -> str | None:
    if role not in _SWEEP_SIGMA2:
        return "be tuned or have no sweep" if method["sweep"] and not method["tune"] else None
    is_vrm = role.endswith("vrm")
    if is_vrm and not method["sweep"]:
        is_set = all(isinstance(width, int | float) and width > 0 for width in _widths(method))
        return None if is_set else "set sigma2 to a number above 0, or sweep and tune it"
    if not any(method["sweep"].get("sigma2", ())):
        return "sweep sigma2 over values above 0"
    tuned = method["tune"] in ("sigma2", ["sigma2"])
    return "have `tune: sigma2`" if is_vrm and not tuned else None


def _widths(method: dict[str, Any]) -> list[Any]:
    """Each value of sigma2 that a method runs with."""
    widths = [*method["sweep"].get("sigma2", [method["params"].get("sigma2")])]
    overridden = (own.get("params", {}) for own in method["overrides"].values())
    return widths + [params["sigma2"] for params in overridden if "sigma2" in params]


def _unmet_match(method: dict[str, Any], vrm: dict[str, Any]) -> str | None:
    if method is vrm or any(method[key] != vrm[key] for key in ("estimator", "input")):
        return "be another method with the same `estimator` and `input` as the one that plays vrm"
    if method["sweep"].keys() - {"sigma2"}:
        return "sweep nothing but sigma2"
    if any(width not in _widths(vrm) for width in _widths(method)):
        return (
            "set sigma2 in `params` or `sweep`, and use only values that the method that plays vrm "
            f"has: {', '.join(map(str, _widths(vrm)))}"
        )
    return None
