"""What lies around a file. The caller reads it, since this package reads nothing."""

from collections.abc import Mapping
from typing import Any, Protocol

import attrs

from pipo_lang.assisting.sketch import Span
from pipo_lang.model.catalog import Catalog

__all__ = ["Export", "Surroundings"]


@attrs.frozen(kw_only=True)
class Export:
    """Where a function of the `fn` module is declared."""

    file: str  # relative to the pipeline's folder
    text: str = attrs.field(repr=False)  # of that file
    name: Span
    signature: str
    description: str


class Surroundings(Protocol):
    @property
    def catalog(self) -> Catalog: ...

    def json_in(self, file: str) -> Any:
        """None if it is missing or is not JSON."""

    def sample(self, input_: str) -> Any:
        """The data of the first fixture for that input, or None."""

    def exports(self, module: str) -> Mapping[str, Export]: ...
