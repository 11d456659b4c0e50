"""One call of each MCP tool, and what it must answer."""

from functools import partial

from benchmarks.interfaces.calls import MAIN, Caller
from benchmarks.interfaces.home import DESK, PERSON, Home

__all__ = ["call_tools"]


def call_tools(home: Home, call: Caller) -> None:
    use, version = partial(call.tool, pipeline=MAIN), home.version()
    delivered, dead, packet = (
        home.count("delivered"),
        home.count("dead_lettered"),
        home.newest("delivered"),
    )
    call.tool("list_pipelines", gives={"pipelines": [{"name": DESK}]})
    use("get_status", gives={"stats": {"delivered": delivered}})
    use("get_events", after_seq=0, limit=50, gives={"events": 50})
    use("inspect_packet", packet_id=packet, gives={"packet": {"data": {"bio": "[redacted]"}}})
    use("list_dlq", gives={"total": dead})

    use("push", data=PERSON, gives={"state": "accepted"})
    use("ack", pipeline=DESK, packet_id=home.waiting("verifying"), gives={"acked": True})
    use(
        "resolve",
        pipeline=DESK,
        ids=[home.waiting("blocked")],
        action="dead_letter",
        gives={"resolved": 1},
    )
    use("rerun", ids=[packet], **{"from": "shape"}, gives={"rerun": 1})
    use("replay", ids=[home.newest("dead_lettered")], gives={"replayed": 1})
    use("pause", gives={"state": "paused"})
    use("resume", gives={"state": "active"})

    change = {"source": home.draft(), "base_version": version, "reason": "measuring"}
    proposal = use("propose_change", **change, gives={"applied_version": version + 1})["id"]
    use("get_proposal", id=proposal, gives={"state": "applied"})
    use("rollback", version=version, reason="measuring", gives={"applied_version": version + 2})
    use("stop_pipeline", gives={"state": "stopped"})
    use("start_pipeline", gives={"state": "running"})

    call.tool("check_pipo", source=home.draft(), gives={"ok": True})
    fixtures = [{"name": "ada", "data": PERSON}]
    call.tool("test_pipeline", source=home.draft(), fixtures=fixtures, gives={"passed": 1})
    written = {"pipeline": "drafted", "source": home.draft("drafted"), "reason": "measuring"}
    use("create_pipeline", **written, gives={"approval": {"state": "pending"}})
    call.tool("list_approvals", gives={"approvals": [{"pipeline": "drafted"}]})
