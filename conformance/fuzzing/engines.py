"""A real engine that runs a site's one pipeline."""

from contextlib import contextmanager


@contextmanager
def engine_running(site, *, user_home):
    try:
        with site.pipod(HOME=str(user_home)):
            site.ask("start_file", file=str(site.file))
            yield
    finally:
        site.kill_everything()
