"""What a home's config.yaml may say."""

from typing import Annotated, Literal

import attrs

from pipo_lang.model.fields import Duration, Limits, Shape

__all__ = [
    "REFERENCE",
    "TOKEN",
    "AgentSettings",
    "Config",
    "EngineSettings",
    "MailSettings",
    "McpToken",
    "OtlpSettings",
    "Price",
    "RestartSettings",
    "WebAddress",
]

REFERENCE = r"env:[^\s=]+|file:\S.*|keyring:[^/\s][^/\n]*/.+|op://[^/\n]+(/[^/\n]+){2,3}"
TOKEN = r"[0-9]+:[A-Za-z0-9_-]+"  # a Telegram bot's

Reference = Annotated[
    str,
    Shape(
        f"^({REFERENCE})$",
        "a reference such as env:NAME, file:/path, keyring:service/name or op://vault/item/field",
    ),
]
WebAddress = Annotated[
    str, Shape(r"^https?://[^\s/?#@]+(/[^\s?#]*)?$", "an http(s) URL with no login or query")
]
Origin = Annotated[
    str, Shape(r"^https?://[^\s/?#@]+/?$", "an origin such as https://pipo.example.com")
]
Dollars = Annotated[float, Limits(minimum=0)]
Text = Annotated[str, Limits(minLength=1)]
Provider = Annotated[
    str, Limits(enum=["claude_api", "openai_api", "claude_code", "codex", "pi", "opencode"])
]


@attrs.frozen(kw_only=True)
class RestartSettings:
    backoff: Annotated[Duration, "The first wait before a crashed runner is started again."] = "1s"
    max_backoff: Annotated[Duration, "The longest such wait."] = "30s"
    stable: Annotated[Duration, "A runner that lives this long gets the first wait again."] = "1m"
    window: Annotated[Duration, "How long a restart is counted."] = "10m"
    max_restarts: Annotated[int, "The most restarts within the window.", Limits(minimum=0)] = 5


@attrs.frozen(kw_only=True)
class BudgetSettings:
    per_day: Annotated[Dollars | None, "What all pipelines together may spend, in USD."] = None


@attrs.frozen(kw_only=True)
class McpToken:
    name: Annotated[
        str,
        "Who holds the token.",
        Shape(
            r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$",
            "a letter or digit, then up to 63 of those, . _ or -",
        ),
    ]
    token: Annotated[Reference, "Where the token is kept."]
    scope: Annotated[Literal["read", "operate", "edit", "author"], "What it may do."] = "read"
    pipelines: Annotated[list[Text] | None, "The pipelines that it reaches. Default: all."] = None


@attrs.frozen(kw_only=True)
class McpSettings:
    auto_approve: Annotated[bool, "Start what an agent writes without asking a person."] = False
    tokens: Annotated[list[McpToken], "Fixed tokens for MCP clients."] = attrs.Factory(list)


@attrs.frozen(kw_only=True)
class MailSettings:
    host: Annotated[
        str, "The SMTP server.", Shape(r"^([^\s/:@]+|[0-9A-Fa-f:]+)$", "a host name with no port")
    ]
    from_: Annotated[Text, "The sender: an address, or `Name <address>`."]
    port: Annotated[
        int | None, "Default: 587, or 465 with `secure: tls`.", Limits(minimum=1, maximum=65535)
    ] = None
    secure: Annotated[
        Literal["tls", "starttls", "none"] | None,
        "Default: `tls` on port 465, else `starttls`. `none` is for a server on this machine.",
    ] = None
    user: Annotated[Text | None, "The login. It needs `password`."] = None
    password: Annotated[Reference | None, "Where the login's password is kept."] = None


@attrs.frozen(kw_only=True)
class OtlpSettings:
    endpoint: Annotated[WebAddress, "An OTLP/HTTP collector, such as http://localhost:4318."]
    headers: Annotated[dict[str, Reference], "Where each header's whole value is kept."] = (
        attrs.Factory(dict)
    )
    signals: Annotated[
        list[Literal["traces", "metrics"]], "What is sent. Default: both.", Limits(minItems=1)
    ] = attrs.Factory(lambda: ["traces", "metrics"])
    interval: Annotated[Duration, "How often metrics are sent. At least 1s."] = "1m"
    sample: Annotated[
        float, "The share of packets that are traced, from 0 to 1.", Limits(minimum=0, maximum=1)
    ] = 1


@attrs.frozen(kw_only=True)
class EngineSettings:
    listen: Annotated[
        int | None, "The engine's port. 0 takes a free one.", Limits(minimum=0, maximum=65535)
    ] = None
    host: Annotated[
        Literal["127.0.0.1", "localhost", "::1", "0.0.0.0", "::"],
        "Where it listens. The last two need `auth: owner` and `public_url`.",
    ] = "127.0.0.1"
    public_url: Annotated[Origin | None, "The address at which people reach it."] = None
    auth: Annotated[Literal["owner", "open"], "Whether its API asks for a login."] = "owner"
    detached: Annotated[bool, "Runners outlive the engine."] = False
    idle: Annotated[
        Duration | Literal["never"], "How long it stays up with nothing to do. At least 1s."
    ] = "5m"
    ttl: Annotated[Duration | None, "It stops after this long. Default: never."] = None
    env_allow: Annotated[
        list[Annotated[str, Shape(r"^[A-Za-z_][A-Za-z0-9_]*$", "a variable's name")]],
        "The variables that its pipelines may read as `env`.",
    ] = attrs.Factory(list)
    start_timeout: Annotated[Duration, "How long a runner has to start. At least 100ms."] = "30s"
    stop_timeout: Annotated[Duration, "How long a runner has to stop. At least 100ms."] = "15s"
    restart: Annotated[RestartSettings, "What follows a crash."] = RestartSettings()
    timezone: Annotated[
        Text | None, "Where a budget's day begins, such as Europe/Oslo. Default: the system's."
    ] = None
    agent_budget: Annotated[BudgetSettings, "A cap on agent nodes."] = BudgetSettings()
    workspace: Annotated[
        Annotated[str, Shape("^/", "an absolute path")] | None,
        "The folder of its pipelines. Default: its working folder.",
    ] = None
    mcp: Annotated[McpSettings, "Access for agents."] = attrs.Factory(McpSettings)
    mail: Annotated[MailSettings | None, "The server through which mail is sent."] = None
    metrics_token: Annotated[
        Reference | None, "Where a token is kept that opens /metrics and nothing else."
    ] = None
    otlp: Annotated[OtlpSettings | None, "Where traces and metrics are sent."] = None


@attrs.frozen(kw_only=True)
class Price:
    input: Annotated[Dollars, "USD for a million tokens sent."]
    output: Annotated[Dollars, "USD for a million tokens received."]


@attrs.frozen(kw_only=True)
class AgentSettings:
    """As written: what is left out is the provider's own default."""

    api_key: Annotated[Reference | None, "Where an API's key is kept."] = None
    base_url: Annotated[WebAddress | None, "Where an API is reached."] = None
    command: Annotated[Text | None, "The program of a command-line agent."] = None
    pricing: Annotated[dict[Text, Price], "Prices, by a model's id or a part of it."] = (
        attrs.Factory(dict)
    )


@attrs.frozen(kw_only=True)
class Config:
    """The settings of one home."""

    engine: Annotated[EngineSettings, "The engine, and what its pipelines share."] = attrs.Factory(
        EngineSettings
    )
    agents: Annotated[dict[Provider, AgentSettings], "By provider."] = attrs.Factory(dict)

    @property
    def secret_references(self) -> list[str]:
        written = [
            *(token.token for token in self.engine.mcp.tokens),
            *(provider.api_key for provider in self.agents.values()),
            self.engine.mail.password if self.engine.mail else None,
            self.engine.metrics_token,
            *(self.engine.otlp.headers.values() if self.engine.otlp else ()),
        ]
        return [reference for reference in written if reference]
