"""Give this process over to one editor, until it says so or goes away."""

import logging
import os
import signal
import sys
import threading

from lsprotocol import types

from pipo_cli.language_server.server import Refusal, language_server
from pipo_runner.home import Home

__all__ = ["serve"]


def serve(home: Home) -> int:
    """The exit code is 1 unless the editor asked for a shutdown, as the protocol has it."""
    # pygls would wait for the thread that reads standard input, and there is nothing to save.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    log = logging.StreamHandler()
    log.addFilter(lambda record: not (record.exc_info and record.exc_info[0] is Refusal))
    logging.basicConfig(level=logging.ERROR, handlers=[log])

    # Whatever a library prints goes to standard error, where it cannot break a message.
    protocol = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    server, shut_down = language_server(home), threading.Event()
    server.feature(types.SHUTDOWN)(lambda params: shut_down.set())
    server.start_io(stdout=protocol)
    return 0 if shut_down.is_set() else 1
