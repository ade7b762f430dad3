"""Checks the methods that a study's optional sections name, before any run is spent on them."""

from typing import Any

from gpcore.study.errors import StudyError, unknown

_NAME_NO_METHOD = ("histograms", "groups", "held_out")
_SWEEP_SIGMA2 = ("vrm", "fine_sweep", "stages")


def check_roles(report: dict[str, Any], methods: dict[str, Any], source: str) -> None:
    """`report` has passed sections.schema.yaml, and `methods` have `sweep` and `tune` filled in."""
    for section, roles in report.items():
        for role, names in roles.items():
            if role in _NAME_NO_METHOD:
                continue
            where = f"report.{section}.{role} of {source}"
            for name in [names] if isinstance(names, str) else names:
                if name not in methods:
                    raise unknown("method", name, methods, where)
                if need := _unmet_need(role, methods[name]):
                    raise StudyError(f"Correct {where}: the method {name!r} must {need}.")


def _unmet_need(role: str, method: dict[str, Any]) -> str | None:
    if role not in _SWEEP_SIGMA2:
        return "be tuned or have no sweep" if method["sweep"] and not method["tune"] else None
    if not any(method["sweep"].get("sigma2", ())):
        return "sweep sigma2 over values above 0"
    return "have `tune: sigma2`" if role == "vrm" and method["tune"] != "sigma2" else None
