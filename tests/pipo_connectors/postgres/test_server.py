"""Other writers, outages, addresses and credentials."""

import os
import random
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from pipo_cli.doctor.drivers import check_drivers
from pipo_connectors.failures import StepError
from pipo_connectors.postgres.address import address_of
from pipo_connectors.postgres.manifest import Access
from pipo_lang.errors import PipoError
from pipo_lang.model.pipeline import Pipeline
from pipo_lang.model.structure import structure
from pipo_runner.compiler.effects import effects_of
from pipo_sdk.testing import Destination, ServerOutputContract
from tests.pipo_connectors.postgres.direct import AsWritten, reader, writer
from tests.support.postgres import PASSWORD, running_postgres
from tests.support.process import pipo, require_program, wait_for
from tests.support.workspace import http


def to_postgres(url, **settings):
    return {"to": "postgres", "with": {"url": url, "table": "t", "create": True, **settings}}


class TestOutput(ServerOutputContract):
    @pytest.fixture
    def destination(self, postgres):
        postgres.sql("create table t (n serial, packet_id text unique, id numeric, text text)")

        def read():
            rows = postgres.sql("select id, text from t order by n")
            return [{"id": int(id), "text": text} for id, text in rows]

        return Destination(
            output=to_postgres(postgres.url),
            read=read,
            restart=postgres.server.restart,
            replaces=True,
            keeps_nul=False,
        )


async def test_a_nul_costs_a_batch_only_its_packet(workspace, postgres):
    output = to_postgres(postgres.url) | {"batch": {"size": 10, "within": "5s"}}
    async with workspace.define(input=http("ndjson"), output=output).running() as live:
        await live.post(content='{"t":"ab"}\n' * 4 + '{"t":"a\\u0000b"}\n' + '{"t":"ab"}\n' * 5)
    assert postgres.sql("select t, count(*) from t group by t") == [("ab", 9)]
    assert "NUL" in workspace.units()[4]["error"]["hint"]


def test_writers_create_extend_and_fill_one_table_at_once(postgres):
    together = threading.Barrier(4, timeout=30)
    postgres.url += "?options=-cdeadlock_timeout%3D20ms"

    def run(number):
        chance = random.Random(number)
        with writer(postgres, create="extend", mode="upsert") as write:
            for round in range(12):
                ids = chance.sample(range(300), 300)
                together.wait()
                write(*({"id": id, f"c{number}_{id % 2 * (round % 2)}": round} for id in ids))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(4)))
    assert postgres.sql("select count(*), min(c0_0), min(c3_1) from t") == [(300, 10, 11)]


@pytest.mark.parametrize("default", [None, "usual"])
def test_rows_of_any_shape_are_inserted_in_their_order(postgres, default):
    given = f"default '{default}'" if default else ""
    postgres.sql(f"create table t (n serial, id int primary key, v text {given})")
    with writer(postgres) as write:
        packets = {"id": 3}, {"v": "a", "id": 2}, {"id": 1}
        assert write(*packets) + write(*packets) == [1, 1, 1, 0, 0, 0]
    assert postgres.sql("select id, v from t order by n") == [(3, default), (2, "a"), (1, default)]


def test_a_row_that_another_runner_is_inserting_is_compared_once_committed(postgres):
    postgres.sql("create table t (id int primary key, v text)")
    with postgres.connect() as other, writer(postgres) as write, ThreadPoolExecutor() as pool:
        with other.transaction():
            other.execute("insert into t values (1, 'same')")
            writing = pool.submit(write, {"id": 1, "v": "same"}, {"id": 2, "v": ""})
            wait_for(lambda: postgres.sql("select from pg_locks where not granted") != [])
        assert writing.result() == [0, 1]


def test_a_deadlock_with_another_program_costs_no_attempt(postgres):
    postgres.sql("create table t (id int primary key)")
    with postgres.connect() as other, writer(postgres) as write, ThreadPoolExecutor() as pool:
        with other.transaction():
            other.execute("set deadlock_timeout = '1min'; insert into t values (2)")
            writing = pool.submit(write, {"id": 1}, {"id": 2})
            wait_for(lambda: postgres.sql("select 1 from pg_locks where not granted"))
            other.execute("insert into t values (1)")
        assert writing.result() == [0, 0]


def test_a_restart_fails_only_what_is_tried_while_the_server_is_down(postgres):
    with writer(postgres, create=True) as write, reader(postgres.url) as read:
        write({"id": 1}), read("select 1")
        postgres.server.stop("immediate")
        with socket.socket() as holder:
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind(("127.0.0.1", postgres.server.port))
            with pytest.raises(StepError, match="refused") as down:
                write({"id": 2})
        postgres.server.start()
        assert (down.value.type, write({"id": 2})) == ("connection", [1])
        assert read("select id from t") == [{"id": 1}, {"id": 2}]


def test_a_server_that_turned_read_only_is_an_outage_and_no_fault_of_a_packet(postgres):
    postgres.url += "?options=-cdefault_transaction_read_only%3Don"
    with writer(postgres, create=True) as write, pytest.raises(StepError) as refused:
        write({"id": 1})
    assert refused.value.type == "connection"


def test_a_commit_is_synchronous_whatever_the_default(postgres):
    postgres.sql("create table t (id int primary key, s text)")
    postgres.sql("alter table t alter s set default current_setting('synchronous_commit')")
    postgres.url += "?options=-csynchronous_commit%3Doff"
    with writer(postgres) as write:
        write({"id": 1})
    assert postgres.sql("select s from t") == [("on",)]


def test_a_dropped_table_is_created_again(postgres):
    with writer(postgres, create=True) as write:
        write({"id": 1})
        postgres.sql("drop table t")
        assert write({"id": 1}) == [1]


def test_a_server_that_stops_answering_is_given_up_on(postgres):
    with reader(postgres.url, timeout_ms=500) as read:
        pid = read("select pg_backend_pid() as pid")[0]["pid"]
        os.kill(pid, signal.SIGSTOP)
        try:
            with pytest.raises(StepError, match="no answer") as silent:
                read("select 1")
            assert (silent.value.type, read("select 1 as n")) == ("timeout", [{"n": 1}])
        finally:
            os.kill(pid, signal.SIGCONT)


def test_a_function_cannot_write_for_a_lookup(postgres):
    postgres.sql("create sequence s")
    with reader(postgres.url) as read, pytest.raises(StepError, match="read-only"):
        read("select nextval('s')")


@pytest.mark.parametrize(
    ("wrong", "hint"),
    [
        (lambda url: url.replace(PASSWORD, "wrong-horse"), "password"),
        (lambda url: url.replace(f":{PASSWORD}", ""), "password"),
        (lambda url: url + "x", "database"),
        (lambda url: url + "?sslmode=require", "TLS"),
    ],
)
async def test_a_refused_connection_says_why(workspace, postgres, monkeypatch, capfd, wrong, hint):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    workspace.define(secrets={"db": "env:DB"}, output=to_postgres("${secrets.db}"))
    await workspace.deliver({}, environ={"DB": wrong(postgres.url)})

    error = workspace.units()[0]["error"]
    assert (error["type"], hint in error["hint"]) == ("connection", True)
    assert b"horse" not in workspace.journal.read_bytes() + workspace.log().encode()
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "url",
    [
        "host=db.invalid password=horse",
        "postgresql://me:a@horse@db.invalid/app",
        "postgresql://me:horse/a@db.invalid/app",
        "postgresql://me:%horse@db.invalid/app",
        "postgresql:///app?password=horse",
    ],
)
def test_an_address_that_could_be_misread_is_refused_unquoted(url):
    with pytest.raises(PipoError, match=r"with\.url") as refused:
        address_of(Access(url=url), AsWritten())
    assert "horse" not in refused.value.message


def test_another_machine_needs_a_certificate_whatever_the_environment_says(monkeypatch):
    monkeypatch.setenv("PGSSLMODE", "disable")
    address = address_of(Access(url="postgresql://db.invalid/app"), AsWritten())
    assert "sslmode=verify-full" in address.conninfo


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PGDATESTYLE", "SQL, DMY"),
        ("PGSSLCERTMODE", "require"),
        ("PGMINPROTOCOLVERSION", "3.2"),
        ("PGMAXPROTOCOLVERSION", "3.2"),
    ],
)
def test_a_variable_that_was_set_for_psql_changes_nothing(postgres, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with reader(postgres.url) as read:
        assert read("select ?::date::text as day", "2026-02-01") == [{"day": "2026-02-01"}]


@pytest.mark.parametrize(
    ("url", "codes"),
    [
        ("postgresql://me:horse@db.invalid/app", ["P050"]),
        ("postgresql://me@${env.H}/app?password=horse", ["P050"]),
        ("postgresql://me:${env.H}@db.invalid/app?password=${env.H}", []),
        ("postgresql://me@db.invalid:6432/app", []),
    ],
)
def test_a_password_that_is_written_into_the_url_is_warned_of(workspace, url, codes):
    workspace.define(output=to_postgres(url), env=["H"])
    ended = pipo("check", workspace.file, PIPO_HOME=str(workspace.home))
    said = ended.stdout + ended.stderr
    assert (ended.returncode, re.findall(r"P0\d\d", said)[:1]) == (0, codes)
    assert "horse" not in said


def test_a_certificate_is_trusted_only_from_a_named_authority(tmp_path):
    require_program("openssl", "apt-get install openssl")
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key "
    make += "-out ca -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True, timeout=60)
    with running_postgres() as server:
        server.hand_over("data/server.key", (tmp_path / "key").read_text())
        server.hand_over("data/server.crt", (tmp_path / "ca").read_text())
        server.sql("alter system set ssl = on")
        server.restart()
        url = f"{server.url}?sslmode=verify-full"
        with reader(url) as read, pytest.raises(StepError, match="certificate verify"):
            read("select 1")
        with reader(f"{url}&sslrootcert={tmp_path}/ca") as read:
            assert read("select length(?) as n", "x" * 5_000_000) == [{"n": 5_000_000}]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://me:horse@db.invalid:6432/app", "postgresql://db.invalid:6432/app"),
        ("postgres://db.invalid/app?password=h@rse&host=b", "postgres://db.invalid/app?host=b"),
        ("postgres://me:ho?rse=@db.invalid/app", "any server"),
        ("postgres://me:${env.P}@${env.H}/app", "postgres://${env.H}/app"),
    ],
)
def test_effects_declare_the_server_without_its_credential(workspace, url, shown):
    plan = workspace.define(output=to_postgres(url), env=["P", "H"]).plan()
    effects = effects_of(structure(plan.definition, Pipeline), plan.grants)
    assert [(e.target, e.enforced) for e in effects if e.kind == "calls_out"] == [(shown, False)]


async def test_a_packet_never_chooses_the_server(workspace, postgres):
    with pytest.raises(AssertionError, match="P070"):
        workspace.define(output=to_postgres("postgresql://${data.host}/app")).plan()
    either = f"${{data.eu ? '{postgres.url}' : '{postgres.url}x'}}"
    with pytest.raises(PipoError, match="read at start"):
        await workspace.define(output=to_postgres(either)).deliver()


async def test_a_missing_driver_refuses_the_start_and_the_doctor_says_so(
    workspace, postgres, monkeypatch
):
    await workspace.define(output=to_postgres(postgres.url)).deliver()
    stored = SimpleNamespace(plan=workspace.plan(), at_its_next_start=lambda finding: finding)
    subject = SimpleNamespace(pipelines=[stored])
    assert [finding.level for finding in check_drivers(subject)] == ["ok"]

    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(PipoError) as refused:
        await workspace.deliver()
    assert "pip install 'pipo-pipelines[postgres]'" in refused.value.hint
    assert [finding.fix for finding in check_drivers(subject)] == [refused.value.hint]


async def test_the_example_keeps_the_latest_count(workspace, postgres):
    postgres.sql("create table articles as select 'A-1' as sku, 19.90 as price")
    workspace.file = Path(__file__).parents[3] / "examples/stock-levels/stock-levels.pipo"
    async with workspace.running(environ={"DATABASE_URL": postgres.url}) as live:
        live.url = live.url.replace("/in/test", "/in/stock-levels")
        for sku, count, at in (("A-1", 3, "12:00Z"), ("A-1", 9, "13:00+02"), ("B", 1, "12:00Z")):
            counted = {"sku": sku, "count": count, "counted_at": f"2026-03-01T{at}"}
            await live.accept({"warehouse": "north", **counted})
    assert postgres.sql("select sku, count, worth::text from stock") == [("A-1", 3, "59.70")]
