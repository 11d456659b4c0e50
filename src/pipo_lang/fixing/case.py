"""A diagnostic beside the file that it is about, and the remedies that can be made of the two."""

import re
from collections.abc import Mapping
from typing import Any

import attrs

from pipo_lang.diagnostics import Diagnostic, KeyPath
from pipo_lang.editing.renaming import with_key_renamed
from pipo_lang.editing.splicing import with_value
from pipo_lang.model.catalog import Catalog

__all__ = ["Case", "Remedy"]


@attrs.frozen
class Remedy:
    """Its title never repeats a value of the file, which may be a secret."""

    title: str
    definition: Any = None  # what the file should mean, if that changes
    renames: Mapping[KeyPath, str] = attrs.Factory(dict)
    creates: Mapping[str, str] = attrs.Factory(dict)


@attrs.frozen(kw_only=True)
class Case:
    source: str | bytes
    definition: dict[str, Any]  # shared, so never changed in place
    diagnostic: Diagnostic
    path: KeyPath  # it exists in `definition`, but for an omitted `with`
    catalog: Catalog

    @property
    def value(self) -> Any:
        return self.at(self.path)

    @property
    def name(self) -> str:
        """The first name that the message quotes."""
        return "".join(re.findall(r"'([^']*)'", self.diagnostic.message)[:1])

    def at(self, path: KeyPath) -> Any:
        value: Any = self.definition
        for step in path:
            value = value.get(step, {}) if step == "with" else value[step]
        return value

    def setting(self, title: str, value: Any, path: KeyPath | None = None) -> Remedy:
        return Remedy(
            title, with_value(self.definition, self.path if path is None else path, value)
        )

    def removal(self, title: str) -> Remedy:
        holder = self.at(self.path[:-1]).copy()
        del holder[self.path[-1]]
        return self.setting(title, holder, self.path[:-1])

    def renaming(self, title: str, path: KeyPath, key: str, value: Any) -> Remedy:
        """Put `key` and `value` in the place of the entry at `path`."""
        parent, old = path[:-1], str(path[-1])
        holder = {**with_key_renamed(self.at(parent), old, key), key: value}
        return Remedy(title, with_value(self.definition, parent, holder), {(*parent, key): old})
