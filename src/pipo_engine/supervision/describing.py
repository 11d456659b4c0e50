"""What the engine says about one pipeline, from what it has at hand: no runner is asked."""

from pipo_engine.operations.lifecycle import Info
from pipo_engine.supervision.pipeline import Pipeline
from pipo_lang.values import iso_time
from pipo_runner.control.registry import read_entry
from pipo_runner.home import Home

__all__ = ["info_of"]


def info_of(pipeline: Pipeline, home: Home) -> Info:
    name, wish, error, process = pipeline.name, pipeline.wish, pipeline.error, pipeline.process
    entry = read_entry(home, name) if process else None
    exit, due = pipeline.last_exit, pipeline.next_restart_at
    is_answering = entry and pipeline.state != "unreachable"
    return {
        "name": name,
        "file": entry.file if entry else wish.file,
        "state": pipeline.state,
        "status": entry.state if entry and is_answering else None,
        "pid": process.pid if process else None,
        "version": entry.version if entry else wish.version,
        "socket": entry.socket if entry else None,
        "listen": entry.listen if entry else wish.options.listen,
        "detached": wish.options.detached,
        "foreground": bool(process) and not wish.is_supervised,
        "ttl": wish.options.ttl,
        "adopted": bool(process) and pipeline.is_adopted,
        "started_at": entry.started_at if entry else None,
        "restarts": pipeline.restarts,
        "last_exit": exit
        and {"code": exit[0].code, "signal": exit[0].signal, "at": iso_time(exit[1])},
        "next_restart_at": iso_time(due) if due else None,
        "error": {"message": error.message, "hint": error.hint} if error else None,
        "log": home.log_of(name),
    }
