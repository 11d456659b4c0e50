"""One run of each command, and what it must print."""

import json
import shutil
from re import compile as holding

from benchmarks.interfaces.calls import MAIN, Caller
from benchmarks.interfaces.home import DESK, PERSON, Home

__all__ = ["run_commands"]


def run_commands(home: Home, call: Caller) -> None:
    call.command("--help", gives=holding("Usage: pipo"))
    for part in _writing, _reading, _handling_packets, _changing:
        part(home, call)


def _writing(home: Home, call: Caller) -> None:
    run, folder = call.command, home.site.folder / "scratch"
    shutil.rmtree(folder, ignore_errors=True)
    run("help", "run", gives=holding("Usage: pipo run"))
    run("completion", "bash", gives=holding("_PIPO_COMPLETE"))
    run("schema", gives=holding('"dead_letter"'))
    run("templates", gives=holding("webhook-to-sqlite"))
    run(
        "new",
        "fresh",
        "--template",
        "webhook-to-sqlite",
        "--dir",
        folder,
        gives=holding("fresh.pipo"),
    )
    (file := folder / "draft.pipo").write_text(home.draft())
    run("graph", file, gives={"nodes": home.size.nodes + 2})
    run("effects", file, gives=holding("out.db"))
    run("compile", file, gives=holding("trim"))
    run("fmt", file, gives={"ok": True})
    run("generate node", file, "added", "--kind", "filter", gives=holding("the output reads added"))
    run("backup", MAIN, folder / "copy.db", gives=holding("copy.db"))


def _reading(home: Home, call: Caller) -> None:
    run, pipelines = call.command, home.size.pipelines
    delivered, dead, packet = (
        home.count("delivered"),
        home.count("dead_lettered"),
        home.newest("delivered"),
    )
    run("status", gives={"pipelines": pipelines})
    counted = {"pipelines": [{"runner": {"stats": {"delivered": delivered}}}]}
    run("status", MAIN, note="of one", gives=counted)
    run("runners", gives={"runners": pipelines})
    run("attach", gives={"results": pipelines})
    run("engine status", gives=holding(f":{home.site.port}"))
    run("ui", "--no-open", gives=holding(f":{home.site.port}/ui"))
    run("owner", gives=holding("sessions +0"))
    run("doctor", gives={"ok": True})
    run("mcp grants", gives={"tokens": [{"name": "bench"}]})
    run("logs", MAIN, gives=holding("started"))
    run("packets", MAIN, gives={"total": delivered + dead})
    run("packets", MAIN, "--search", "nobody", note="a search in vain", gives={"packets": 0})
    run("inspect", MAIN, packet, gives={"packet": {"packet_id": packet, "state": "delivered"}})
    run("dlq list", MAIN, gives={"total": dead})
    run("dlq list", MAIN, "--groups", note="by cause", gives={"groups": [{"count": dead}]})
    run("history", MAIN, gives={"versions": home.version()})
    run("diff", MAIN, "v1", "v2", gives={"added": 1, "removed": 1})


def _handling_packets(home: Home, call: Caller) -> None:
    def run(name: str, *words: object, **result: object) -> None:
        call.command(name, *words, gives={"result": result})

    run("push", MAIN, "--data", json.dumps(PERSON), state="accepted")
    run("trigger", "idle0", input="input")
    run("ack", DESK, home.waiting("verifying"), acked=True)
    run("resolve", DESK, home.waiting("blocked"), "--action", "dead_letter", resolved=1)
    run("rerun", MAIN, "--from", "shape", "--yes", home.newest("delivered"), rerun=1)
    run("dlq replay", MAIN, home.newest("dead_lettered"), replayed=1)
    run("dlq purge", MAIN, home.newest("dead_lettered"), purged=1)
    run("pause", MAIN, state="paused")
    run("resume", MAIN, state="active")


def _changing(home: Home, call: Caller) -> None:
    run, version = call.command, home.version()
    run("apply", home.edited(), gives={"result": {"version": version + 1}})
    run("rollback", MAIN, f"v{version}", gives={"result": {"version": version + 2}})
    proposal = ["propose", home.edited(), "--reason", "measuring"]
    run("proposals", MAIN, *proposal, note="to propose", gives=holding("applied"))
    run("proposals", MAIN, gives={"proposals": [{"applied_version": version + 3}]})
    run("restart", MAIN, gives=holding(f"{MAIN} is active"))
    run("stop", MAIN, "--wait", gives=holding("stopped"))
    run("start", MAIN, gives=holding(f"{MAIN} is active"))
    digest = home.drafted()
    run("approvals list", gives={"approvals": [{"name": "drafted"}]})
    run("approvals show", "drafted", gives=holding(digest))
    run("approvals reject", "drafted", "--reason", "measuring", gives=holding("rejected"))
    run("approvals approve", "drafted", "--hash", digest, gives=holding("approved"))
