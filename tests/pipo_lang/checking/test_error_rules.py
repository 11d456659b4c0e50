"""Ordered error rules, rates, lanes and the dead-letter sink."""

import pytest

from pipo_connectors.catalog import CATALOG
from pipo_lang.editing.conventions import key_order
from pipo_lang.values import rate_of
from tests.pipo_lang.checking.marked import (
    assert_marks,
    assert_marks_together,
    checked,
    completed,
)


def in_node(kind, policy):
    node = f"{{from: input, {kind}, on_error: {policy}}}"
    return f"nodes: {{n: {node}}}\noutput: {{from: n, to: stdout}}"


def in_output(keys):
    return f"output: {{from: input, to: stdout, {keys}}}"


@pytest.mark.parametrize(
    "part",
    [
        "errors: {then: block, retry: forever, jitter: true}",
        "errors: {rules: [{when: data.a, then: block}, {then: «P033»drop}]}",
        "errors: {rules: [{then: «P034»agent}]}",
        "errors: {rules: [{then: agent}]}\nagent: {control: true}",
        "input: {via: http, on_invalid: {then: «P033»block}}",
        in_node("tap: log", "{rules: [{then: continue}]}"),
        in_node("filter: data.a", "{rules: [{when: data.a, then: drop}, {then: «P033»continue}]}"),
        in_output("on_invalid: {then: block}, on_error: {rules: [{then: «P033»drop}]}"),
        "delivered: {on_fail: {rules: [{then: «P033»drop}]}}",
    ],
)
def test_a_rule_may_do_what_its_policy_may(part):
    assert_marks(completed(part))


@pytest.mark.parametrize(
    "part",
    [
        "errors: {rules: [{when: «P041»output.path, retry: 1}]}",
        "errors: {rules: [{when: «P040»error.status ==, retry: 1}]}",
        "errors: {rules: [{when: «P076»error.statsu == 429, retry: 1}]}",
        "errors: {rules: [{when: error.retry_after && error.types, retry: 1}]}",
        "secrets: {k: env:K}\nerrors: {rules: [{then: halt, message: «P051»'${secrets.k}'}]}",
        in_output("on_error: {rules: [{when: output.a, retry: 1, message: «P041»'${result}'}]}"),
        "delivered: {on_fail: {rules: [{when: result.a && output.a, retry: 1}]}}",
        "order_by: data.id + meta.source",
        "order_by: «P041»error.type",
    ],
)
def test_each_place_offers_its_own_variables(part):
    assert_marks(completed(part))


def test_every_new_expression_is_kept_for_the_runner():
    result = checked(
        "order_by: data.a\n"
        "errors: {rules: [{when: data.b, then: halt, message: '${data.c}'}]}\n"
        "dead_letter: {to: http, with: {headers: {A: '${data.data}'}}}"
    )
    assert result.expressions.keys() == {"data.a", "data.b", "data.c", "data.data"}


@pytest.mark.parametrize(
    "rules",
    [
        "«P077»{when: data.a}, «P077»{retry: 0, delay: 1s}",
        "{use: fn.a, «P078»retry: 0, «P078»then: halt}",
        "{then: halt}, «P079»{when: data.a, use: fn.a}",
        "{when: data.a, then: halt}, {when: data.b, retry: 1}, «P079»{when: data.a, retry: 9}",
        "{retry: 3}, «P079»{when: data.a, retry: 3}, {retry: 5}",
        "{retry: forever}, {then: halt}",  # a permanent error gets that far
        "{use: fn.a}, {retry: 1}",
        "{then: halt, «P080»jitter: false}",
        "{retry: 1, backoff: fixed, «P080»multiplier: 3}",
        "{retry: 1, «P080»delay: 31s}, {retry: 2, delay: 1m, max_delay: 1m}",
        "{retry: 1}, {«P002»retyr: 1}, {use: «P002»decide}, {retry: «P002»always}",
        "{retry: 1, multiplier: «P002»0.5}",
    ],
)
def test_each_rule_must_be_able_to_decide(rules):
    assert_marks(completed(f"fn: fn.ts\nerrors: {{rules: [{rules}]}}"))


@pytest.mark.parametrize(
    "part",
    [
        "errors: {rules: [{use: «P012»fn.decide}]}",
        in_output("on_error: {rules: [{then: halt}], «P079»retry: 2}"),
        "errors: {rules: [{then: halt}], retry: 2}",
        "errors: {retry: 2, «P080»multiplier: 3}",
        "errors: {multiplier: 3}\n" + in_output("on_error: {backoff: exponential}"),
        "errors: {backoff: exponential}\n" + in_output("on_error: {multiplier: 3}"),
        in_output("rate: «P002»0/s"),
        in_output("rate: «P002»10"),
        in_output("rate: «P002»1/d"),
        "retention: {max_size: «P002»lots}",
    ],
)
def test_the_keys_around_the_rules(part):
    assert_marks(completed(part))


def test_a_rate_is_a_count_and_a_period():
    rates = [rate_of(text) for text in ("10/s", "5/m", "100/h")]
    assert rates == [(10, 1_000), (5, 60_000), (100, 3_600_000)]


TO_FILE = "output: {from: input, to: file, with: {path: a.jsonl}}\n"
TO_TABLE = "output: {from: input, to: sqlite, with: {path: a.db, table: t}}\n"


@pytest.mark.parametrize(
    "part",
    [
        "dead_letter: {to: «P002»pigeon}",
        "dead_letter: {to: stdout, with: {«P002»path: a}}",
        "dead_letter: {to: sqlite, with: {path: a.db, table: t, «P037»columns: {a: 1}}}",
        "dead_letter: {to: file, with: {path: «P013»'${secrets.k}'}}",
        "dead_letter: {to: file, with: {path: «P041»'${error.type}'}}",
        "dead_letter: {to: file, with: {path: «P076»'${data.id}'}}",
        "dead_letter: {to: file, with: {path: '${data.data.id}-${data.error.type}'}}",
        "dead_letter: {to: telegram, «P057»with: {text: failed}}",
        "input: {via: telegram, with: {allow: [1]}}\ndead_letter: {to: telegram}",
        "dead_letter: {to: pipeline, with: {pipeline: «P063»sample}}",
        TO_FILE + "dead_letter: {to: file, with: {path: «P081»./a.jsonl}}",
        TO_FILE + "dead_letter: {to: file, with: {path: b.jsonl}}",
        TO_TABLE + "dead_letter: {to: sqlite, with: {path: a.db, table: «P081»t}}",
        TO_TABLE + "dead_letter: {to: sqlite, with: {path: a.db, table: failed}}",
    ],
)
def test_the_sink_is_checked_like_an_output(part):
    assert_marks(completed(part), CATALOG)


def test_a_sink_is_one_end_of_a_chain():
    sources = [
        "name: a\ndead_letter: {to: pipeline, with: {pipeline: failures}}",
        "name: b\ndead_letter: {to: pipeline, with: {pipeline: «P064»failures}}",
        "name: failures\ninput: {via: pipeline, with: {from: [a]}}",
    ]
    assert_marks_together([completed(source) for source in sources], CATALOG)


@pytest.mark.parametrize(
    ("path", "first", "second"),
    [
        ((), "concurrency", "order_by"),
        ((), "delivered", "dead_letter"),
        (("output",), "rate", "on_error"),
        (("nodes", "n"), "rate", "on_error"),
    ],
)
def test_formatting_keeps_related_keys_together(path, first, second):
    order = key_order(path)
    assert order[order.index(first) + 1] == second
