"""What an agent node is handed: its `spend`, its `schema`, and the way to its provider.

Only the home's config.yaml can say where a key goes. A node's own `base_url` never gets one.
"""

from collections.abc import Sequence

from pipo_connectors.agents.claude_api import ANTHROPIC_URL
from pipo_connectors.agents.openai_api import OPENAI_URL
from pipo_connectors.capabilities.spend import Account
from pipo_connectors.manifest import Grant
from pipo_lang.errors import PipoError
from pipo_runner.config import AgentSettings
from pipo_runner.live.budget.caps import Caps
from pipo_runner.live.budget.metering import NodeSpend
from pipo_runner.live.budget.prices import Prices
from pipo_runner.live.granting.context import Granting, Services
from pipo_runner.live.granting.home_secrets import HomeSecrets
from pipo_runner.needs import agent_command, key_reference

__all__ = ["grant"]

_APIS = {"claude_api": ANTHROPIC_URL, "openai_api": OPENAI_URL}


def grant(granting: Granting, grants: Sequence[Grant]) -> dict[str, object]:
    services, plan = granting.services, granting.graph.plan
    provider = granting.graph.pipeline.nodes[granting.step].agent or ""
    config = services.setting.config.agents.get(provider, AgentSettings())
    way = (
        _to_api(granting, provider, config) if provider in _APIS else _to_program(granting, config)
    )
    is_paid = isinstance(account := way.get("account"), Account) and bool(account.key)
    prices = Prices(provider, config.pricing, are_required=is_paid)
    for model in (each.target for each in grants if each.whole):
        prices.require(granting.render(model))
    spend = NodeSpend(
        services=services,
        caps=services.shared(Caps),
        prices=prices,
        journal=services.setting.home.journal_of(plan.name),
        node=granting.step,
        provider=provider,
    )
    return {"spend": spend, "schema": plan.schemas[granting.settings.schema], **way}


def _to_program(granting: Granting, config: AgentSettings) -> dict[str, object]:
    from pipo_runner.live.granting.programs import program_for

    grants = granting.graph.plan.grants[granting.step]
    usual = next(g.target for g in grants if g.kind == "run" and g.whole)
    command = agent_command(usual, config, granting.services.setting.home)
    return {"command": command, "program": program_for(granting, [Grant("run", command)])}


def _to_api(granting: Granting, provider: str, config: AgentSettings) -> dict[str, object]:
    from pipo_runner.live.granting.web import web_for

    if getattr(granting.settings, "base_url", None):
        return {"account": Account("", None)}  # its `web` is that of its own grant
    services = granting.services
    reference = key_reference(provider, config, services.setting.environ)
    key = _key(services, provider, reference) if reference else None
    url = config.base_url or _APIS[provider]
    return {"account": Account(url, key), "web": web_for(services, [url])}


def _key(services: Services, provider: str, reference: str) -> str:
    services.secret_references.add(reference)
    name = f"agents.{provider}.api_key"
    if not (key := services.shared(HomeSecrets).read(name, reference).strip()):
        message = f"the key in {reference} is empty"
        raise PipoError("config", message, hint="put the API's key there")
    services.masker.learn([(name, key)])  # as it is sent
    return key
