"""Rules that concern particular built-in connectors, at their exact positions."""

import pytest

from pipo_connectors.catalog import CATALOG
from tests.pipo_lang.checking.marked import assert_marks, completed

BOTH = "\noutput: {from: [a, b], to: stdout}"
CHAT_AND_WEB = "inputs: {chat: {via: telegram}, web: {via: http}}\n"


@pytest.mark.parametrize(
    "setting",
    [
        "headers: {X-Since: '${cursor}', X-Key: '${secrets.key}'}",
        "body: {since: ['${cursor ?? env.START}']}",
        "body: {since: [«P041»'${data.since}']}",
        "select: «P041»'${cursor}'",
        "items: response.status == 200 && data.items || cursor",
        "items: «P041»item",
        "items: «P040»'${data.items}'",
        "items: «P051»secrets.key",
        "key: item.id + data.page",
        "key: «P041»response.url",
        "cursor: items[0].at ?? data.at ?? response.headers.date ?? cursor",
        "next: data.next ?? response.headers.link",
        "next: «P041»cursor",
    ],
)
def test_each_poll_setting_has_its_own_variables(setting):
    poll = f"input:\n  via: poll\n  with:\n    url: https://a.test\n    every: 1m\n    {setting}"
    assert_marks(completed(poll + "\nsecrets: {key: env:KEY}"), CATALOG)


@pytest.mark.parametrize(
    "part",
    [
        "input: {via: telegram}\noutput: {from: input, to: telegram}",
        "«P057»output: {from: input, to: telegram}",
        "output: {from: input, to: telegram, «P057»with: {text: hi}}",
        "output: {from: input, to: telegram, with: {chat_id: '${data.chat}'}}",
        CHAT_AND_WEB + "nodes: {a: {from: chat, tap: telegram}}\n"
        "output: {from: [a, web], to: stdout}",
        CHAT_AND_WEB
        + "nodes: {a: {from: web, tap: log}, «P057»b: {from: [chat, a], tap: telegram}}"
        "\noutput: {from: b, to: stdout}",
        "inputs: {a: {via: telegram}, «P062»b: {via: telegram}}" + BOTH,
        "inputs: {a: {via: telegram}, b: {via: telegram, «P062»with: {bot: default}}}" + BOTH,
        "inputs: {a: {via: telegram}, b: {via: telegram, with: {bot: other}}}" + BOTH,
        "inputs: {a: {via: telegram}, b: {via: telegram, with: {token: '${env.T}'}}}" + BOTH,
    ],
)
def test_telegram_needs_a_chat_and_a_bot_of_its_own(part):
    assert_marks(completed(part), CATALOG)


@pytest.mark.parametrize(
    "part",
    [
        "input: {via: pipeline, with: {from: [shop, «P063»sample]}}",
        "output: {from: input, to: pipeline, with: {pipeline: «P063»sample}}",
        "inputs:\n  a: {via: pipeline, with: {from: [shop]}}\n"
        "  b: {via: pipeline, with: {from: [till, «P063»shop]}}" + BOTH,
    ],
)
def test_a_chain_has_two_different_ends_and_one_way_in(part):
    assert_marks(completed(part), CATALOG)


@pytest.mark.parametrize("agent", ["«P053»claude_api", "claude_code", "codex", "pi", "opencode"])
def test_only_a_metered_agent_needs_a_budget(agent):
    node = f"a: {{from: input, agent: {agent}, with: {{model: m, prompt: p, schema: good.json}}}}"
    assert_marks(completed(f"nodes: {{{node}}}\noutput: {{from: a, to: stdout}}"), CATALOG)


@pytest.mark.parametrize("key", ["«P026»'${meta.packet_id}'", "'${meta.packet_id}${meta.branch}'"])
def test_copies_need_their_own_idempotency_keys(key):
    settings = f"{{url: 'https://a.test', headers: {{idempotency-KEY: {key}}}}}"
    output = f"output: {{from: [input, a], to: http, with: {settings}}}"
    assert_marks(completed("nodes: {a: {from: input, tap: log}}\n" + output), CATALOG)


@pytest.mark.parametrize(
    ("batch", "settings"),
    [("batch", "method: PUT"), ("«P032»batch", "method: GET"), ("«P032»batch", "form: {a: b}")],
)
def test_an_http_batch_needs_a_json_body(batch, settings):
    settings = f"{{url: 'https://a.test', {settings}}}"
    assert_marks(
        completed(f"output: {{from: input, to: http, {batch}: {{size: 2}}, with: {settings}}}"),
        CATALOG,
    )


@pytest.mark.parametrize(("budget", "mark"), [("", "«P053»"), ("agent_budget: {per_day: 1}", "")])
def test_every_metered_agent_needs_a_budget(budget, mark):
    settings = "{model: m, prompt: p, schema: good.json}"
    node = f"{{from: input, agent: {mark}openai_api, with: {settings}}}"
    assert_marks(
        completed(f"nodes: {{a: {node}}}\noutput: {{from: a, to: stdout}}\n{budget}"), CATALOG
    )


@pytest.mark.parametrize("stall", ["{after: 1m}", "{quiet: 1h}", "«P002»{then: pause}"])
def test_a_stall_needs_one_of_its_times(stall):
    assert_marks(completed(f"delivered: {{stall: {stall}}}"), CATALOG)


@pytest.mark.parametrize(
    ("input", "key"),
    [
        ("via: http, format: ndjson", "«P084»meta.source"),
        ("via: http, format: csv", "«P084»meta.source"),
        ("via: http, format: csv", "'[meta.source, data]'"),
        ("via: http", "meta.source"),
        ("via: watch, with: {path: '*.csv', read: rows}", "«P084»meta.file"),
        ("via: watch, with: {path: '*.csv', read: rows}", "meta.source"),
        ("via: watch, with: {path: '*.csv', read: rows}", "'[meta.file, meta.row]'"),
    ],
)
def test_a_dedupe_key_tells_apart_the_records_that_come_together(input, key):
    assert_marks(completed(f"input: {{{input}, dedupe: {{key: {key}, for: 1h}}}}"), CATALOG)
