"""The child's side of `child.py`: one request in, one JSON answer out."""

import os
import resource
import sys
import threading
from contextlib import suppress

from pipo_lang.errors import PipoError
from pipo_lang.values import Value, read_stored_json, write_json
from pipo_runner.collecting import collect_seldom


def _end_with_the_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _result(job: str, request: dict[str, Value]) -> Value:
    if job == "try":
        from pipo_runner.dry_run.trial import try_fixtures

        return try_fixtures(**request)
    from pipo_runner.dry_run.replay.run import replay

    return replay(**request)


def main() -> None:
    collect_seldom()
    request = read_stored_json(sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    most = request.pop("memory_bytes")
    for limit, value in (resource.RLIMIT_DATA, most), (resource.RLIMIT_CORE, 0):
        with suppress(ValueError, OSError):  # it is lower already
            resource.setrlimit(limit, (value, value))
    try:
        answer = write_json({"result": _result(request.pop("job"), request)})
    except PipoError as error:
        fields = {"code": error.code, "message": error.message, "hint": error.hint}
        answer = write_json({"error": fields})
    sys.stdout.buffer.write(answer.encode())
    sys.stdout.buffer.flush()
    os._exit(0)  # to tidy up would only keep the parent waiting


main()
