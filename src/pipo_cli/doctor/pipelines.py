"""Each pipeline's journal, runner and file."""

import os
from collections.abc import Iterator
from contextlib import closing

from pipo_cli.doctor.findings import Finding, fine, from_error, problem, warning
from pipo_cli.doctor.subject import QUERIES, Stored, Subject
from pipo_lang.errors import PipoError
from pipo_lang.wording import quoted
from pipo_runner.compiler.files import compile_file
from pipo_runner.control.client import ask_runner
from pipo_runner.history.reading import Reader
from pipo_runner.journal.opening import damaged

__all__ = ["check_file", "check_journal", "check_runner"]

_PATIENCE_S = 3


def check_journal(subject: Subject, pipeline: Stored) -> Iterator[Finding]:
    """It reads one snapshot, which holds up no runner."""
    path = subject.home.journal_of(pipeline.name)
    try:
        with closing(Reader(path)) as reader, reader.snapshot(), reader.reporting():
            verdict = "; ".join(row[0] for row in reader.db.execute(QUERIES["integrity"]))
            if verdict != "ok":
                raise damaged(path, " ".join(verdict.split()))
            (miscounted,) = reader.db.execute(QUERIES["miscounted"]).fetchone()
            has_version = reader.db.execute(QUERIES["latest_plan"]).fetchone()
        if has_version and not pipeline.plan:
            raise damaged(path, "its latest version cannot be read")
    except PipoError as error:
        yield from_error("journal_unusable", error)
        return
    if miscounted:
        message = f"the counters of {path} do not match its packets: something else has changed it"
        fix = "restore a backup, or let it drain and move its folder away to start afresh"
        yield problem("journal_miscounted", message, fix=fix)
    else:
        yield fine(f"its journal is sound ({os.path.getsize(path) / 1e6:,.1f} MB)")


def check_runner(subject: Subject, pipeline: Stored) -> Iterator[Finding]:
    name, wish, runner = pipeline.name, pipeline.wish, pipeline.runner
    if runner:
        try:
            ask_runner(subject.home, name, "hello", patience_s=_PATIENCE_S)
        except PipoError:
            message = f"process {runner.pid} is alive, but does not answer"
            fix = f"if it is suspended, `kill -CONT {runner.pid}`; if it hangs, kill it"
            yield problem("runner_unreachable", message, fix=fix)
            return
        yield fine(f"it runs as process {runner.pid}")
        if wish.is_wanted and not subject.engine:
            message = "no engine is up to start it again after a crash"
            yield warning("unsupervised", message, fix=f"run `{subject.start_command}`")
    elif wish.is_wanted and subject.engine:
        message = "it should be running, and the engine has no runner for it"
        fix = f"see `pipo logs {name}`, remove the cause, then run `pipo start {name}`"
        yield problem("not_running", message, fix=fix)
    elif wish.is_wanted:
        message = "it should be running, and no engine is up to start it"
        fix = f"run `{subject.start_command}`; to end it for good, then `pipo stop {name}`"
        yield problem("not_running", message, fix=fix)
    elif wish.trouble and wish.trouble.code == "halted":
        yield problem("halted", "it has halted", fix=wish.trouble.hint)
    elif pipeline.entry:
        message = f"its runner, process {pipeline.entry.pid}, ended without a clean stop"
        fix = f"`pipo start {name}` goes on where it was; `pipo attach` only clears this note"
        yield warning("runner_stale", message, fix=fix)


def check_file(subject: Subject, pipeline: Stored) -> Iterator[Finding]:
    if not (file := pipeline.wish.file):
        return
    if not os.path.exists(file):
        message = f"{file} is gone; its stored version can still run"
        fix = "put it back or, if it has moved, stop the pipeline and start it by its new path"
        yield warning("file_gone", message, fix=fix)
        return
    try:
        plan = compile_file(file, home=subject.home).plan
    except PipoError as error:
        yield warning("file_invalid", error.message, fix=error.hint)
        return
    if not plan:
        message = f"{file} has errors, so a start by name would be refused"
        yield warning("file_invalid", message, fix="`pipo check` shows them")
    elif plan.name != pipeline.name:
        message = f"{file} now holds the pipeline {quoted(plan.name)}"
        yield warning("file_invalid", message, fix="put the name back, or stop this pipeline")
