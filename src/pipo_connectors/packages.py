"""The connectors that other packages add, through the `pipo.connectors` entry point.

An entry point is named `<role>.<name>`, so what a package offers is known without running any of
it. Whatever is wrong with one entry point makes only that connector unusable.
"""

import functools
import io
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs

from pipo_connectors.manifest import Manifest, OutputManifest, TapManifest, TransformManifest
from pipo_lang.diagnostics import CODES
from pipo_lang.model.catalog import BrokenConnector, MissingConnector, Problem
from pipo_lang.model.json_schema import schema_of
from pipo_lang.values import write_json
from pipo_lang.wording import listed

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

__all__ = ["ROLES", "Offer", "Packages", "is_connector_name"]

ROLES: Mapping[str, type[Manifest]] = {
    "input": Manifest,
    "tap": TapManifest,
    "transform": TransformManifest,
    "output": OutputManifest,
}
_GROUP = "pipo.connectors"


class Offer(NamedTuple):
    role: str
    name: str
    package: str
    entry_point: "EntryPoint"


def is_connector_name(name: object) -> bool:
    return isinstance(name, str) and bool(re.fullmatch("[a-z][a-z0-9_]*", name))


class Packages:
    """Looks at what is installed when it is first asked, and only once."""

    def __init__(self) -> None:
        self._loaded: dict[tuple[str, str], Manifest | str] = {}  # or what is wrong with it
        self._loading = threading.RLock()

    @functools.cached_property
    def offers(self) -> list[Offer]:
        """As they are written, so a role or a name may be one that no file can use."""
        from importlib.metadata import distributions

        found: dict[str, list[Offer]] = {}
        for distribution in distributions():
            # The library's own lookup fails for everyone if any package's list is malformed.
            with suppress(Exception):
                for each in distribution.entry_points.select(group=_GROUP):
                    role, _, name = each.name.partition(".")
                    package = re.sub(r"[-_.]+", "-", distribution.name).lower()
                    offered = found.setdefault(package, [])
                    if not any(other.entry_point.name == each.name for other in offered):
                        offered.append(Offer(role, name, package, each))
        return sorted((each for offered in found.values() for each in offered), key=lambda o: o[:3])

    def names(self, role: str) -> list[str]:
        return list(dict.fromkeys(each.name for each in self.offers if each.role == role))

    def manifest(self, role: str, name: str) -> Manifest:
        """Raises `MissingConnector` or `BrokenConnector`."""
        # Callers also ask about `fn.clean` and the like, which must not cost a search.
        offers = (
            [o for o in self.offers if o[:2] == (role, name)] if is_connector_name(name) else []
        )
        if not offers:
            raise MissingConnector(
                f"the {role} '{name}' is neither built in nor installed",
                hint="install the package that provides it in Pipo's environment again; "
                "stored packets wait until then",
            )
        if len(offers) > 1:
            packages = listed((each.package for each in offers), "and")
            message = f"{packages} each provide the {role} '{name}'"
            raise BrokenConnector(message, hint="uninstall all but one of them")
        (offer,) = offers
        with self._loading:
            if (role, name) not in self._loaded:
                self._loaded[role, name] = _load(offer)
        if isinstance(loaded := self._loaded[role, name], str):
            raise BrokenConnector(
                f"the {role} '{name}' of the package {offer.package} cannot be used: {loaded}",
                hint=f"upgrade or reinstall {offer.package}, or tell its author",
            )
        return loaded


def _load(offer: Offer) -> Manifest | str:
    try:
        # Standard output may be carrying JSON, or an editor's protocol.
        with redirect_stdout(io.StringIO()):
            manifest = offer.entry_point.load()
        if type(manifest) is not ROLES[offer.role]:
            return f"{offer.entry_point.value} is no {ROLES[offer.role].__name__}"
        return _adopted(manifest, offer.package)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - an import can raise anything
        return _in_words(error)


def _adopted(manifest: Manifest, package: str) -> Manifest:
    """Raises now for whatever would otherwise fail the schema, or the builder, for everyone."""
    if not attrs.has(manifest.settings):
        raise TypeError("`settings` is not an attrs class")
    write_json([schema_of(manifest.settings), dict(manifest.starter), manifest.sample])
    is_pure = getattr(manifest, "apply", None) or getattr(manifest, "note", None)
    if not (manifest.implementation or is_pure):
        raise TypeError("it names no `implementation`")
    if isinstance(manifest, OutputManifest):
        checks = {name: _adopted(check, package) for name, check in manifest.checks.items()}
        manifest = attrs.evolve(manifest, checks=checks)
    problems = functools.partial(_problems, manifest, package)
    return attrs.evolve(manifest, package=package, problems=problems)


def _problems(manifest: Manifest, package: str, settings: Any) -> Iterator[Problem]:
    try:
        found = [
            each if each.code in CODES else attrs.evolve(each, code="P002")
            for each in manifest.problems(settings)
        ]
        if not found:
            list(manifest.grants(settings))
    except Exception as error:  # noqa: BLE001
        message = f"the package {package} failed on these settings: {_in_words(error)}"
        found = [Problem(code="P002", message=message, hint="this is a bug in that package")]
    yield from found


def _in_words(error: BaseException) -> str:
    first_line = str(error).partition("\n")[0]
    return f"{type(error).__name__}: {first_line[:300]}"
