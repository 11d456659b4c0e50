"""What is said about an approval: in short to its agent, and in full to the human who decides."""

from pipo_engine.approvals.standing import Standing
from pipo_engine.operations.approvals import Approval, Content, Summary
from pipo_engine.supervision.pipeline import Pipeline

__all__ = ["approval_of", "contents_of", "summary_of"]


def approval_of(standing: Standing, pipeline: Pipeline | None) -> Approval:
    record = standing.record
    return {
        "name": record.name,
        "file": record.file,
        "files": record.files,
        "by": record.by,
        "reason": record.reason,
        "hash": record.hash,
        "state": record.state,
        "requested_at": record.requested_at,
        "decided_at": record.decided_at,
        "decided_by": record.decided_by,
        "note": record.note,
        "current_hash": standing.hash,
        "changed": standing.has_changed,
        "effective": standing.effective,
        "pipeline_state": pipeline.state if pipeline else "never started",
    }


def contents_of(standing: Standing, *, most_bytes: float) -> list[Content]:
    contents: list[Content] = []
    for path in standing.record.files:
        if (content := standing.files.get(path)) is None:
            contents.append({"path": path, "size": 0, "text": None, "missing": True})
        else:
            text = content.decode(errors="replace") if len(content) <= most_bytes else None
            contents.append({"path": path, "size": len(content), "text": text})
    return contents


def summary_of(approval: Approval) -> Summary:
    return {
        "pipeline": approval["name"],
        "file": approval["file"],
        "state": approval["effective"],
        "changed_since_approval": approval["changed"] and approval["state"] == "approved",
        "by": approval["by"],
        "requested_at": approval["requested_at"],
        "decided_by": approval["decided_by"],
        "decided_at": approval["decided_at"],
        "hint": _way_on(approval),
    }


def _way_on(approval: Approval) -> str:
    if approval["effective"] == "approved":
        return "start_pipeline starts it"
    if approval["effective"] == "rejected":
        why = f" ({approval['note']})" if approval["note"] else ""
        return f"a human rejected it{why}; change it, and call create_pipeline again"
    command = f"`pipo approvals approve {approval['name']}`"
    return f"ask a human to run {command}; list_approvals shows when they have"
