"""The `map` transform."""

from typing import Annotated, Any

import attrs

from pipo_connectors.failures import StepError
from pipo_connectors.manifest import TransformManifest
from pipo_lang.values import Value

__all__ = ["MAP"]


@attrs.frozen(kw_only=True)
class MapSettings:
    """Replace the packet's data with a value built from templates."""

    data: Annotated[Any, "The new data. Every string in it is a template."]


def _new_data(settings: dict[str, Value], data: Value) -> Value:
    if "data" not in settings:
        raise StepError(
            "schema",
            "with.data has no value for this packet",
            hint="supply a fallback, as in ${data.field ?? null}",
        )
    return settings["data"]


MAP = TransformManifest(settings=MapSettings, starter={"data": "${data}"}, apply=_new_data)
