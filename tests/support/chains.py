"""A second pipeline in a workspace's home, for the first to send to."""

from tests.support.workspace import Workspace

FROM_TEST = {"via": "pipeline", "with": {"from": ["test"]}}


def to_store(*, on_error=None, **settings):
    policy = {"on_error": on_error} if on_error else {}
    return {"to": "pipeline", "with": {"pipeline": "store", **settings}, **policy}


class Store(Workspace):
    def __init__(self, sender):
        (root := sender.home.parent / "store").mkdir()
        super().__init__(root)
        self.home = sender.home
        self.journal = self.home / "pipelines" / "store" / "journal.db"

    def define(self, **keys):
        if "inputs" not in keys:
            keys.setdefault("input", FROM_TEST)
        return super().define(name="store", **keys)
