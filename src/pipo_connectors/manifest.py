"""A connector is declared once, by a manifest.

`pipo check` reads its settings class, the compiler its grants, and the flow its pure
functions. The implementation is named, not imported, so that it loads only when used.
"""

import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

import attrs

from pipo_connectors.extras import Extra
from pipo_connectors.outputs import Prepare
from pipo_lang.expressions.closures import Compiled
from pipo_lang.expressions.syntax import Parse
from pipo_lang.model.catalog import Problem
from pipo_lang.templates import compile_template
from pipo_lang.values import Value

__all__ = [
    "Grant",
    "GrantKind",
    "Manifest",
    "Note",
    "OutputManifest",
    "TapManifest",
    "TransformManifest",
]

Rendered = dict[str, Value]
GrantKind = Literal[
    "listen",  # a port; its implementation is handed `routes`
    "read",  # a path; it is handed `folder`
    "write",
    "print",  # it is handed `console`
    "call",  # a URL; in a plan, its origin, with * for what packets decide
    "bot",  # a Telegram bot
    "run",  # a program
    "work",  # where a program runs or writes, which Pipo cannot confine
    "spend",  # a paid model
    "send",  # another pipeline
    "receive",
    "follow",  # another pipeline's events; all of them if it has no target
    "connect",  # a WebSocket's origin
    "server",  # a URL that a driver connects to; in a plan, with no credential. Handed `server`
    "mail",  # the recipients, through the home's mail server
    "host",  # this machine's load and usage figures
    # The compiler finds the rest in the file itself.
    "secret",
    "variable",
    "javascript",  # the `fn` module
    "python",
    "package",  # that provides the step's connector
]


@attrs.frozen
class Grant:
    """One thing outside the runner that a step may reach."""

    kind: GrantKind
    target: str = ""  # a template; in a plan, only its part that is fixed at start
    whole: bool = True  # False when the rest of the target is decided while running


@attrs.frozen
class Note:
    """An event that a tap adds to the packet's trail."""

    type: str
    detail: Value


@attrs.frozen(kw_only=True)
class Manifest:
    settings: type[Any]
    problems: Callable[[Any], Iterable[Problem]] = lambda settings: ()
    grants: Callable[[Any], Sequence[Grant]] = lambda settings: ()
    # Makes the function that renders a `with:` block for each packet.
    compile: Callable[[Rendered, Parse], Compiled] = compile_template
    implementation: str | None = None  # module:name; a pure step has none
    extra: Extra | None = None  # the driver that the implementation imports
    sample: Value = None  # for an input: one packet's data, unless a sender or a setting decides it
    # The `with` of a new block, in which <id> stands for the block's id. Left as it is, it sends
    # nothing to a stranger: the host example.invalid never resolves.
    starter: Rendered = attrs.Factory(dict)
    label: str | None = None  # for an agent: its product's name
    is_partitioned: bool = False  # for an input: it is handed `partitions`, in place of `intake`
    # For an input: nobody hears of a rejection, so the sink gets it. `meta.decode_error` makes one.
    is_broker: bool = False
    models: Sequence[str] = ()  # for an agent: those to suggest
    package: str | None = None  # the catalog fills it in, for a connector that is not built in

    def load(self) -> Any:
        assert self.implementation
        if self.extra:
            self.extra.require()
        return pkgutil.resolve_name(self.implementation)


@attrs.frozen(kw_only=True)
class TransformManifest(Manifest):
    # For a pure step: (rendered `with`, data) -> new data
    apply: Callable[[Rendered, Value], Value] | None = None


@attrs.frozen(kw_only=True)
class TapManifest(Manifest):
    # For a pure step: (rendered `with`, data) -> event
    note: Callable[[Rendered, Value], Note] | None = None
    prepare: Prepare | None = None  # for one that writes as an output does, and so is a `Writer`


@attrs.frozen(kw_only=True)
class OutputManifest(Manifest):
    prepare: Prepare
    checks: Mapping[str, Manifest] = attrs.Factory(dict)
    # From `with` as it is written: can one packet's write take the place of another's?
    overwrites: Callable[[Rendered], bool] = lambda block: False
    batches: bool = False
    takes_meta: bool = False  # each write has `meta`, as a `Sender`'s always has
    blocks: bool = True  # False: it is a `Sender`, and its checks are `Asker`s
    groups: bool = False  # a `Sender`, and its checks, take all that is ready even without `batch`
