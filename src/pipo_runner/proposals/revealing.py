"""Say how a change could show an agent what it must not see.

Masking knows a value only as it stands. An expression can respell it, or give it away one guess
at a time, and so can the report of a dry run. So these changes are not even dry-run unasked.
"""

from collections.abc import Iterator, Sequence

from pipo_lang.model.pipeline import Node
from pipo_lang.values import Value
from pipo_runner.proposals.edits import Edit, Path
from pipo_runner.proposals.layout import Layout, is_cosmetic, is_pacing

__all__ = ["revelations"]

_NEVER_SEEING_DATA = frozenset({"buffer", "retention", "env"})
_PLAIN_META = frozenset(
    {"packet_id", "branch", "pipeline", "version", "node", "trigger", "received_at"}
    | {"attempt", "hops", "iteration", "input"}
)


def revelations(old: Layout, new: Layout, edits: Sequence[Edit]) -> Iterator[str]:
    for name in new.plan.schemas.keys() - old.plan.schemas.keys():
        yield f"it reads the file {name}"
    telling = [edit for edit in edits if not (is_cosmetic(edit) or is_pacing(edit))]
    carrying = _steps_that_may_carry_secrets(old) | _steps_that_may_carry_secrets(new)
    for edit in telling:
        for variable in dict.fromkeys(path[0] for path in new.reads(edit.new)):
            if variable in ("secrets", "env"):
                yield f"{edit.name} reads {variable}"
        if carrying and (new.step(edit.part) in carrying or edit.path[0] in ("errors", "fn")):
            yield f"{edit.name} sees packets into which a map has put a secret or a variable"
    if redact := old.pipeline.agent.redact:
        hidden = [tuple(path.removeprefix("data.").split(".")) for path in redact]
        if () in hidden or "data" in redact or _may_move(old, hidden) or _may_move(new, hidden):
            hidden = [()]
        for edit in telling:
            if edit.path[0] not in _NEVER_SEEING_DATA and not _is_blind(edit, old, new, hidden):
                yield f"{edit.name} could give away data that agent.redact hides"


def _steps_that_may_carry_secrets(layout: Layout) -> set[str]:
    return {
        step
        for name, node in layout.pipeline.nodes.items()
        if node.transform == "map"
        and any(path[0] in ("secrets", "env") for path in layout.reads(node.with_))
        for step in layout.from_there(name)
    }


def _may_move(layout: Layout, hidden: Sequence[Path]) -> bool:
    """Whether a hidden value may turn up at another path, or be compared with one."""
    for node in layout.pipeline.nodes.values():
        if node.transform == "map":
            moves = _copies(layout, node.with_.get("data"), (), hidden)
        else:
            moves = bool(node.transform or node.agent)
        if moves or any(_compares(layout, each, hidden) for each in _conditions(node)):
            return True
    return any(_compares(layout, each, hidden) for each in layout.pipeline.output.validate)


def _copies(layout: Layout, value: Value, to: Path, hidden: Sequence[Path]) -> bool:
    if any(len(path) <= len(to) and _overlap(path, to) for path in hidden):
        return False
    if isinstance(value, dict):
        return any(_copies(layout, each, (*to, key), hidden) for key, each in value.items())
    return any(_is_hidden(path, hidden) for path in layout.reads(value))


def _conditions(node: Node) -> list[str | None]:
    return [node.filter, *(node.route or {}).values(), node.loop.until if node.loop else None]


def _compares(layout: Layout, condition: str | None, hidden: Sequence[Path]) -> bool:
    return len({_is_hidden(path, hidden) for path in layout.reads(condition)}) > 1


def _is_blind(edit: Edit, old: Layout, new: Layout, hidden: Sequence[Path]) -> bool:
    """Only where expressions are all that a step does can the file show what it sees."""
    if edit.path[0] == "nodes":
        nodes = filter(None, (old.node(edit.part), new.node(edit.part)))
        is_plain = all(
            node.filter or node.route or node.transform == "map" or node.tap == "log"
            for node in nodes
        )
        node = new.node(edit.part)
        # A function that decides about an error is handed the whole packet.
        is_plain = is_plain and not (node and any(r.use for r in node.on_error.rules or ()))
        # With no message, a log tap prints the whole packet.
        is_plain = is_plain and not (node and node.tap and "message" not in node.with_)
    else:
        is_plain = edit.path[0] in ("input", "inputs") and edit.within[:1] in (
            ("filter",),
            ("validate",),
        )
    return is_plain and not any(_is_hidden(path, hidden) for path in new.reads(edit.new))


def _is_hidden(read: Path, hidden: Sequence[Path]) -> bool:
    variable, *members = read
    if variable == "data":
        return any(_overlap(path, tuple(members)) for path in hidden)
    if variable == "meta":
        return not (members and members[0] in _PLAIN_META)
    return variable not in ("secrets", "env")  # an error's message may quote anything


def _overlap(pattern: Path, path: Path) -> bool:
    return all(each in ("*", key) for each, key in zip(pattern, path, strict=False))
