"""One request to each route, and what it must answer."""

from re import compile as holding

from benchmarks.interfaces.calls import MAIN, Caller
from benchmarks.interfaces.home import DESK, PERSON, Home

__all__ = ["ask_routes"]

_GET, _POST = "GET /api/pipelines/<name>", "POST /api/pipelines/<name>"


def ask_routes(home: Home, call: Caller) -> None:
    for part in _of_the_engine, _reading, _handling_packets, _changing, _building:
        part(home, call)


def _of_the_engine(home: Home, call: Caller) -> None:
    ask, pipelines, folder = call.route, home.size.pipelines, str(home.site.folder)
    ask("GET /api/engine", gives={"ready": True})
    ask("POST /api/attach", gives={"results": pipelines})
    ask("GET /api/pipelines", gives={"pipelines": pipelines})
    ask("GET /api/sparklines", gives={"pipelines": pipelines})
    ask("GET /api/agent-budget", gives={"spent_usd": 0})
    ask("GET /api/settings", gives={"workspace": folder})
    ask("POST /api/settings/workspace", path=folder, gives={"workspace": folder})
    ask("POST /api/settings/agents", auto_approve=False, gives={"auto_approve": False})
    ask("GET /api/folders", path=folder, gives={"folders": holding(DESK)})
    ask("GET /api/bots", gives={"telegram": holding("bots")})
    ask("GET /api/mcp/grants", gives={"tokens": [{"name": "bench"}]})
    ask("GET /api/openapi.json", gives={"paths": holding("/api/sparklines")})
    ask("GET /metrics", gives=holding(f'pipeline="idle{pipelines - 3}"'))
    digest = home.drafted()
    ask("GET /api/approvals", gives={"approvals": [{"hash": digest}]})
    ask("GET /api/approvals/<name>", name="drafted", gives={"current_hash": digest})
    for verb, state, args in (
        ("reject", "rejected", {"reason": "no"}),
        ("approve", "approved", {"hash": digest}),
    ):
        decided = {"approval": {"state": state}}
        ask(f"POST /api/approvals/<name>/{verb}", name="drafted", **args, gives=decided)


def _reading(home: Home, call: Caller) -> None:
    ask, version = call.route, home.version()
    delivered, dead, packet = (
        home.count("delivered"),
        home.count("dead_lettered"),
        home.newest("delivered"),
    )
    ask(_GET, gives={"stats": {"delivered": delivered}})
    ask(f"{_GET}/status", gives={"stats": {"delivered": delivered}})
    ask(f"{_GET}/graph", gives={"nodes": home.size.nodes + 2})
    ask(f"{_GET}/logs", tail=10, gives={"lines": 10})
    ask(f"{_GET}/activity", gives={"events": [{"type": "version.applied"}]})
    ask(f"{_GET}/series", gives={"range": "1h", "pending": 0})
    ask("GET /api/events", pipeline=MAIN, after=0, limit=50, gives={"events": 50})
    ask(f"{_GET}/packets", gives={"total": delivered + dead})
    ask(f"{_GET}/packets", search="nobody", note="a search in vain", gives={"packets": 0})
    ask(f"{_GET}/packets/<packet_id>", packet_id=packet, gives={"packet": {"packet_id": packet}})
    saving = {"packet_id": packet, "fixture": "saved", "overwrite": True}
    ask(f"{_POST}/packets/<packet_id>/fixture", **saving, gives={"file": holding("saved.json")})
    ask(f"{_GET}/dlq", gives={"total": dead})
    ask(f"{_GET}/dlq/groups", gives={"groups": [{"count": dead}]})
    ask(f"{_GET}/versions", gives={"versions": version})
    ask(f"{_GET}/versions/<version>", version=version, gives={"definition": holding("shape:")})
    ask(f"{_GET}/diff", **{"from": 1, "to": 2}, gives={"added": 1, "removed": 1})
    ask(f"{_GET}/policy", gives={"agent": {"edit": ["nodes"]}})


def _handling_packets(home: Home, call: Caller) -> None:
    ask = call.route
    ask(f"{_POST}/push", data=PERSON, gives={"state": "accepted"})
    ask(f"{_POST}/trigger", name="idle0", gives={"input": "input"})
    ask(f"{_POST}/ack", name=DESK, packet_id=home.waiting("verifying"), gives={"acked": True})
    ask(
        f"{_POST}/resolve",
        name=DESK,
        ids=[home.waiting("blocked")],
        action="dead_letter",
        gives={"resolved": 1},
    )
    ask(f"{_POST}/rerun", ids=[home.newest("delivered")], **{"from": "shape"}, gives={"rerun": 1})
    ask(f"{_POST}/dlq/replay", ids=[home.newest("dead_lettered")], gives={"replayed": 1})
    ask(f"{_POST}/dlq/purge", ids=[home.newest("dead_lettered")], gives={"purged": 1})
    ask(f"{_POST}/pause", gives={"state": "paused"})
    ask(f"{_POST}/resume", gives={"state": "active"})


def _changing(home: Home, call: Caller) -> None:
    ask, version = call.route, home.version()
    ask(f"{_POST}/apply", source=home.draft(), gives={"version": version + 1})
    ask(f"{_POST}/rollback", version=version, gives={"version": version + 2})
    held = {"base_version": version + 2, "reason": "measuring", "apply": False}
    first, second = (
        ask(f"{_POST}/proposals", source=home.draft(), **held, gives={"held_for_approval": True})[
            "id"
        ]
        for _ in range(2)
    )
    ask("GET /api/proposals", gives={"proposals": 2})
    ask(f"{_GET}/proposals", gives={"proposals": [{"id": first}, {"id": second}]})
    ask(f"{_GET}/proposals/<id>", id=first, gives={"id": first})
    ask(f"{_POST}/proposals/<id>/reject", id=first, reason="no", gives={"state": "rejected"})
    ask(f"{_POST}/proposals/<id>/apply", id=second, gives={"version": version + 3})
    ask(f"{_POST}/restart", gives={"state": "running"})
    ask(f"{_POST}/stop", gives={"state": "stopped"})
    ask(f"{_POST}/start", gives={"state": "running"})
    ask(f"{_POST}/drain", gives={"state": holding("stopp")})
    home.site.wait(lambda: call.untimed().route(_GET, gives={})["state"] == "stopped", "the drain")
    ask("POST /api/pipelines", file=str(home.file), gives={"state": "running"})


def _building(home: Home, call: Caller) -> None:
    ask, file, steps = call.route, str(home.file), home.size.nodes + 2
    ask("GET /api/builder/catalog", gives={"outputs": holding("sqlite")})
    ask("GET /api/builder/files", refresh=1, gives={"files": holding(f"{DESK}.pipo")})
    digest = ask("GET /api/builder/open", file=file, gives={"source": home.file.read_text()})[
        "hash"
    ]
    ask("GET /api/builder/disk", file=file, gives={"hash": digest})
    ask(
        "POST /api/builder/save",
        file=file,
        source=home.draft(),
        expect=digest,
        gives={"created": False},
    )
    place, schema = {"file": file, "path": "any.json"}, {"type": "object"}
    ask(
        "POST /api/builder/schema",
        **place,
        schema=schema,
        overwrite=True,
        gives={"hash": holding(r"\w{16}")},
    )
    ask("GET /api/builder/schema", **place, gives={"schema": schema})
    ask("POST /api/builder/check", source=home.draft(), gives={"ok": True})
    ask("POST /api/builder/samples", source=home.draft(), gives={"blocks": steps})
    fixtures = [{"name": "ada", "data": PERSON}]
    ask(
        "POST /api/builder/test",
        source=home.draft(),
        fixtures=fixtures,
        gives={"counts": {"delivered": 1}},
    )
