"""Which capabilities a step gets: those of its grants, and the harmless ones that it asks for."""

import pkgutil
from collections.abc import Callable, Collection

from pipo_connectors.capabilities.expressions import Expressions
from pipo_connectors.manifest import Grant, GrantKind
from pipo_runner.live.granting.context import Granting
from pipo_runner.live.granting.memory import StepMemory
from pipo_runner.live.granting.trail import StepTrail

__all__ = ["capabilities_for"]

# Each module has `grant(granting, grants)`, which gives keyword arguments for the implementation.
# It is called once for a step, in a thread, with the grants of all the kinds that name it.
_MODULES: dict[GrantKind, str] = {
    "read": "folders",
    "write": "folders",
    "print": "console",
    "call": "web",
    "connect": "websockets",
    "server": "servers",
    "run": "programs",
    "bot": "bots",
    "mail": "mail",
    "send": "peers",
    "follow": "events",
    "host": "machine",
    "spend": "spending",
}

_HARMLESS: dict[str, Callable[[Granting], object]] = {
    "clock": lambda granting: granting.services.clock,
    "expressions": lambda granting: Expressions(
        granting.graph.plan.parse,
        lambda **variables: granting.graph.free_scope(granting.services.setting.now(), variables),
    ),
    "memory": StepMemory,
    "trail": StepTrail,
}


def capabilities_for(granting: Granting, *, asked: Collection[str]) -> dict[str, object]:
    by_module: dict[str, list[Grant]] = {}
    for grant in granting.graph.plan.grants[granting.step]:
        if module := _MODULES.get(grant.kind):
            by_module.setdefault(module, []).append(grant)
    capabilities = {name: make(granting) for name, make in _HARMLESS.items() if name in asked}
    for module, grants in by_module.items():
        capabilities |= pkgutil.resolve_name(f"{__package__}.{module}:grant")(granting, grants)
    return capabilities
