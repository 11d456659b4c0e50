"""Either end of a chain is killed while packets cross."""

import signal
from contextlib import ExitStack

from tests.support.chains import FROM_TEST, to_store
from tests.support.process import pipo_run, wait_for
from tests.support.workspace import http

COUNT = 1500


def count(workspace, state="%"):
    sql = f"select count(*) as units from units where state like '{state}'"
    return workspace.query(sql, db=workspace.journal)[0]["units"]


def test_each_packet_crosses_once(workspace, store):
    # The small buffer keeps the sender behind, with groups that are half handed over.
    store.define(inputs={"chain": FROM_TEST, "web": http()}, buffer={"max": 20})
    workspace.define(
        input=http("csv"), output=to_store(on_error={"retry": "forever", "delay": "50ms"})
    )
    with ExitStack() as stack:
        runners = {each: stack.enter_context(pipo_run(each)) for each in (store, workspace)}
        with runners[workspace].connect() as connection:
            connection.request("POST", "/in/test", "n\n" + "\n".join(map(str, range(COUNT))))
            assert connection.getresponse().status == 202
        for victim in (workspace, store):
            before = count(store)
            wait_for(lambda before=before: count(store) > before + 100)
            runners[victim].end(signal.SIGKILL)
            assert count(store) < COUNT
            stack.enter_context(pipo_run(victim))
        wait_for(lambda: count(workspace, "delivered") == count(store, "delivered") == COUNT)

    assert sorted(int(row["n"]) for row in store.query()) == list(range(COUNT))
    results = [unit["result"] for unit in workspace.units()]
    assert {each["packet_id"] for each in results} == {unit["id"] for unit in store.units()}
    assert any(each["duplicate"] for each in results)
