import json
import pickle
import subprocess
import sys
from types import SimpleNamespace

DIVIDER = "from pipo_runner.compiler.serving import serve; serve(lambda request: 6 // request.by)"


def test_a_bug_is_called_one_and_the_next_request_is_answered():
    requests = b"".join(pickle.dumps(SimpleNamespace(patience_s=30, by=by)) for by in (0, 2))
    done = subprocess.run(
        [sys.executable, "-c", DIVIDER], input=requests, capture_output=True, timeout=60
    )
    failed, answered = map(json.loads, done.stdout.splitlines())
    assert (failed["error"]["code"], answered) == ("internal", 3)
    assert b"ZeroDivisionError" in done.stderr
