"""Whether the connectors that other packages add can be used. Their manifests are imported."""

from collections.abc import Iterator

from pipo_cli.doctor.findings import Finding, fine, warning
from pipo_cli.doctor.subject import Subject
from pipo_connectors.catalog import BUILT_IN, CATALOG
from pipo_connectors.packages import ROLES, Offer, is_connector_name
from pipo_lang.errors import PipoError
from pipo_lang.wording import listed

__all__ = ["check_packages"]


def check_packages(subject: Subject) -> Iterator[Finding]:
    """Only warnings: a pipeline that uses one of them has an error of its own."""
    yield from dict.fromkeys(map(_finding, CATALOG.packages.offers))


def _finding(offer: Offer) -> Finding:
    role, name, package, entry_point = offer
    if role not in ROLES or not is_connector_name(name):
        message = f"{package} has the entry point {entry_point.name!r}, which is ignored"
        fix = f"its author should name it <role>.<name> in lower case, for an {listed(ROLES)}"
        return warning("connector_ignored", message, fix=fix)
    if name in getattr(BUILT_IN, f"{role}s"):
        message = f"the {role} '{name}' of {package} is ignored, since Pipo has one of that name"
        return warning("connector_ignored", message, fix="its author should rename it")
    try:
        CATALOG.packages.manifest(role, name)
    except PipoError as error:
        return warning("connector_broken", error.message, fix=error.hint)
    return fine(f"the {role} '{name}' comes from {package}")
