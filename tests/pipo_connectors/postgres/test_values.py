"""Values go into typed columns and come back as they were, or they are refused."""

import pytest

from pipo_connectors.failures import StepError
from tests.pipo_connectors.postgres.direct import reader, writer

UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
NOON = "2026-03-01T12:00:00"

KEPT = [
    ("timestamptz", "2026-03-01T14:00:00.25+02:00", f"{NOON}.25+00:00"),
    ("timestamptz", 1772366400000, f"{NOON}+00:00"),
    ("timestamptz", NOON, f"{NOON}+00:00"),
    ("timestamp", f"{NOON}.123456000Z", f"{NOON}.123456"),
    ("timestamp", "2026-03-01 12:00 PM", NOON),
    ("date", "2026-03-01T00:00:00.000Z", "2026-03-01"),
    ("timestamptz", "Sun, 01 Mar 2026 12:00:00 GMT", f"{NOON}+00:00"),
    ("time", "12:00", "12:00:00"),
    ("date", "infinity", "infinity"),
    ("varchar(3)", "ab ", "ab "),
    ("numeric", 2**64 - 1, 2**64 - 1),
    ("numeric", "0.12345678901234567890123", "0.12345678901234567890123"),
    ("numeric(12,2)", "19.900", 19.9),
    ("numeric(5,-2)", 1200, 1200),
    ("real", 0.1, 0.1),
    ("float8", 0.1 + 0.2, 0.1 + 0.2),
    ("bigint", "07", 7),
    ("uuid", UUID.upper(), UUID),
    ("jsonb", {"a": [2**70, None]}, {"a": [2**70, None]}),
    ("jsonb", "007", "007"),
    ("json", [1, {"b": "\\u0000"}], [1, {"b": "\\u0000"}]),
    ("text", {"a": 1}, '{"a":1}'),
    ("text[]", ['a,"b"', None, "NULL"], ['a,"b"', None, "NULL"]),
    ("integer[]", [[1, 2], [3, 4]], [[1, 2], [3, 4]]),
    ("cents[]", [1.25, None], [1.25, None]),
    ("boolean", None, None),
]
REFUSED = [
    ("integer", 1.5),
    ("bigint", 2**64 - 1),
    ("numeric(12,2)", 19.999),
    ("numeric(12,2)", "1e-7"),
    ("numeric(5,-2)", 1250),
    ("cents", 0.125),
    ("cents[]", [1, 0.125]),
    ("money", 0.125),
    ("real", 16777217),
    ("real", 0.123456789),
    ("float8", 2**53 + 1),
    ("varchar(3)", "abcd"),
    ("varchar(3)", "abc  "),
    ("name", "é" * 32),
    ("date", "01/02/03"),
    ("date", "01/02/2026"),
    ("date", "today"),
    ("timestamptz", "now"),
    ("time", "now"),
    ("timestamptz", f"{NOON}.123456789Z"),
    ("timestamptz(0)", f"{NOON}.5Z"),
    ("timestamptz", 1772366400),
    ("timestamp", f"{NOON}+02:00"),
    ("timestamp", "2026-03-01 12:00 PST"),
    ("date", f"{NOON}Z"),
    ("uuid", "junk"),
    ("jsonb", {"a": "\0"}),
]


@pytest.fixture(scope="module")
def database(postgres_server):
    if not postgres_server.is_running:
        postgres_server.start()
    database = postgres_server.new_database()
    database.sql("create domain cents as numeric(12, 2)")
    return database


def table_of(database, type):
    database.sql(f"drop table if exists t; create table t (id integer primary key, v {type})")
    return writer(database)


@pytest.mark.parametrize(("type", "value", "back"), KEPT)
def test_a_value_comes_back_and_its_repeat_is_recognised(database, type, value, back):
    with table_of(database, type) as write, reader(database.url) as read:
        assert write({"id": 1, "v": value}) + write({"id": 1, "v": value}) == [1, 0]
        assert read("select v from t") == [{"v": back}]


@pytest.mark.parametrize(("type", "value"), REFUSED)
def test_a_value_that_would_change_is_refused(database, type, value):
    with table_of(database, type) as write, pytest.raises(StepError) as refused:
        write({"id": 1, "v": None}, {"id": 2, "v": value})
    assert (refused.value.type, database.sql("table t")) == ("encode", [])


@pytest.mark.parametrize(
    ("first", "kept", "changed"),
    [(1, "-0.50", "1e3"), (1, 1e-7, " 12"), (1, "0", ".5"), (True, "false", "n"), (True, False, 1)],
)
def test_a_type_that_was_guessed_changes_no_later_value(database, first, kept, changed):
    database.sql("drop table if exists t")
    with writer(database, create=True) as write:
        assert write({"id": 1, "v": first}, {"id": 2, "v": kept}) == [1, 1]
        with pytest.raises(StepError, match="would change"):
            write({"id": 3, "v": changed})


def test_a_column_that_is_altered_meanwhile_is_judged_anew(database):
    with table_of(database, "numeric(9,3)") as write:
        write({"id": 1, "v": 1})
        database.sql("alter table t alter v type numeric(9,1)")
        with pytest.raises(StepError, match="would round"):
            write({"id": 2, "v": 1.25})
        write({"id": 2, "v": 1})
        database.sql("alter table t alter v type text")
        assert write({"id": 3, "v": "words"}) == [1]


def test_two_spellings_of_a_key_are_not_both_called_written(database):
    with table_of(database, "text") as write, pytest.raises(StepError) as refused:
        write({"id": 7, "v": "a"}, {"id": "07", "v": "b"})
    assert refused.value.blames_a_packet


def test_a_name_that_the_server_would_cut_is_refused(database):
    with writer(database, table="wide", create="extend") as write:
        assert write({"id": 1, "a" * 63: 1}) == [1]
        with pytest.raises(StepError, match="at most 63"):
            write({"id": 2, "a" * 64: 1})


def test_a_table_in_a_schema_takes_fields_in_any_case(database):
    database.sql('create schema "Shop"; create table "Shop".t (ID int primary key, userId int)')
    with writer(database, schema="Shop", key="Id", mode="upsert") as write:
        assert write({"Id": 1, "userId": 1}) + write({"Id": 1, "userId": 2}) == [1, 1]
    assert database.sql('table "Shop".t') == [(1, 2)]


@pytest.mark.parametrize(
    ("condition", "params"),
    [
        ("'a\"\\' = any(?)", [["b", None, 'a"\\']]),
        ("'[1,2]'::jsonb @> ? and ?", [[2], True]),
        ("'{\"k\":1}'::jsonb ? $1", ["k"]),
        ("'{\"k\":1}'::jsonb ? 'k'", []),
        ("$q$?$1$q$ like '?%' and E'\\'?' <> ? /* ? */", ["x"]),
        ("?::integer is null", [None]),
    ],
)
def test_parameters_fit_their_places(database, condition, params):
    with reader(database.url) as read:
        assert read(f"select {condition} as so", *params) == [{"so": True}]
