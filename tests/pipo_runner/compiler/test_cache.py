import os
from pathlib import Path

import pytest

from pipo_runner.compiler.files import compile_file
from pipo_runner.home import Home


@pytest.mark.parametrize(("count", "size", "left"), [(600, 1, 499), (3, 30 << 20, 2)])
def test_the_oldest_entries_make_room(workspace, count, size, left):
    home = Home.at(str(workspace.home))
    cache = Path(home.cache)
    cache.mkdir(parents=True)
    for number in range(count):
        (entry := cache / f"old-{number}.json").touch()
        os.truncate(entry, size)
        os.utime(entry, (number, number))
    (workspace.folder / "m.js").write_text("export const f = (d) => d")
    workspace.define(fn="m.js", nodes={"step": {"transform": "fn.f"}})
    assert compile_file(str(workspace.file), home=home, to_run=True).plan
    kept = {each.name for each in cache.glob("old-*")}
    assert kept == {f"old-{number}.json" for number in range(count - left, count)}
    assert len(list(cache.iterdir())) == left + 1
