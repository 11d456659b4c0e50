import json

import pytest

from pipo_connectors.agents.shapes import AnswerShape
from pipo_lang.errors import PipoError
from pipo_lang.schemas import compile_schema
from tests.support.agents import KEY, LABEL, SPAM, agent, ask, claude_reply, config, define, usages
from tests.support.web import Reply, in_turn, serving

KEYS = {"ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": KEY}
PRICING = {"gpt": {"input": 100, "output": 100}, "gpt-mini": {"input": 1, "output": 2}}


def at(server, provider="claude_api", **more):
    return {"environ": KEYS, "config": config(agents={provider: {"base_url": server.url, **more}})}


def chat_reply(content='{"label": "spam"}', finish_reason="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    return Reply(
        200, {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}
    )


async def test_claude_is_made_to_answer_through_a_tool_and_its_usage_is_priced(workspace):
    define(workspace, schema=LABEL | {"$schema": "https://json-schema.org/draft/2020-12/schema"})
    reply = claude_reply()
    reply["usage"] |= {"cache_creation_input_tokens": 400, "cache_read_input_tokens": 600}
    async with serving(in_turn(Reply(200, reply))) as server:
        assert await ask(workspace, **at(server)) == SPAM
    (request,) = server.requests
    assert (request.target, request.headers["x-api-key"]) == ("/v1/messages", KEY)
    assert request.headers["anthropic-version"] == "2023-06-01"
    assert request.json["messages"] == [{"role": "user", "content": "Label this"}]
    assert request.json["tools"][0]["input_schema"] == LABEL
    assert request.json["tool_choice"] == {"type": "tool", "name": "pipo_output"}
    assert request.json["max_tokens"] == 4096
    assert usages(workspace) == [
        {"node": "ask", "provider": "claude_api", "model": "claude-sonnet-5-5", "attempt": 1}
        | {"input_tokens": 2000, "output_tokens": 100, "cost_usd": 0.0075}
    ]


async def test_a_model_that_cannot_be_forced_is_asked_instead_from_then_on(workspace):
    def answer(request):
        if "tool_choice" in request.json:
            return Reply(400, 'tool_choice: type "tool" and "any" are not supported for this model')
        return Reply(200, claude_reply(content=[{"type": "text", "text": json.dumps(SPAM)}]))

    async with (
        serving(answer) as server,
        define(workspace, concurrency=1).running(**at(server)) as live,
    ):
        await live.offer([1, 2])
    assert workspace.states() == ["delivered"] * 2
    assert ["tool_choice" in each.json for each in server.requests] == [True, False, False]


@pytest.mark.parametrize(
    ("reply", "type", "words", "is_counted"),
    [
        (Reply(200, claude_reply({"label": 7})), "schema", "does not fit", True),
        (Reply(200, claude_reply(stop_reason="max_tokens")), "schema", "cut off", True),
        (Reply(200, claude_reply(stop_reason="refusal")), "schema", "refused", True),
        (Reply(200, claude_reply(content=[])), "schema", "empty", True),
        (Reply(200, [None]), "schema", "empty", True),
        (Reply(200, "<html>"), "decode", "JSON", False),
        (Reply(401, f"bad key {KEY}"), "status", "bad key ***", False),
        (Reply(200, claude_reply(), delay=60), "timeout", "/v1/messages", False),
    ],
)
async def test_failures_are_typed_and_what_they_used_counts(
    workspace, reply, type, words, is_counted
):
    define(workspace, agent(timeout="100ms" if reply.delay else "30s"))
    async with serving(in_turn(reply)) as server:
        error = await ask(workspace, **at(server))
    assert (error["code"], error["type"]) == ("node.failed", type)
    assert words in error["message"]
    assert len(usages(workspace)) == is_counted
    assert KEY not in workspace.log() + str(workspace.events(1))


async def test_rules_see_the_status_and_a_retry_waits_as_long_as_it_is_told(workspace):
    rule = {"when": "error.status == 429 && error.retry_after > 0", "retry": 1, "delay": "1ms"}
    define(workspace, agent(on_error={"rules": [rule]}))
    replies = in_turn(Reply(429, headers={"retry-after": "0.05"}), Reply(200, claude_reply()))
    async with serving(replies) as server:
        assert await ask(workspace, **at(server)) == SPAM
    assert [d["wait"] for type, _, d in workspace.events(1) if type == "step.retry"] == [50]
    assert [each["attempt"] for each in usages(workspace)] == [2]


async def test_a_list_is_asked_for_inside_an_object(workspace):
    define(workspace, schema={"type": "array", "items": {"type": "integer"}})
    async with serving(in_turn(Reply(200, claude_reply({"value": [1, 2]})))) as server:
        assert await ask(workspace, **at(server)) == [1, 2]


def test_references_still_hold_in_a_wrapped_schema():
    items = {"anyOf": [{"$ref": "#"}, {"$ref": "#/$defs/leaf"}]}
    tree = {"type": "array", "items": items, "$defs": {"leaf": {"type": "integer"}}}
    mismatch = compile_schema(AnswerShape(tree).schema)
    assert mismatch({"value": [1, [2]]}) is None
    assert mismatch({"value": [{"value": []}]})


@pytest.mark.parametrize(
    "field", [LABEL | {"required": []}, {"type": "object"}, {"type": "array"}, {"not": {}}, True]
)
def test_a_schema_that_strict_mode_would_change_or_refuse_is_not_strict(field):
    assert AnswerShape(LABEL | {"properties": {"label": field}}).strict is None


@pytest.mark.parametrize(
    ("node", "environ", "words"),
    [
        (agent(), {}, "export ANTHROPIC_API_KEY"),
        (agent(), {"ANTHROPIC_API_KEY": ""}, "is empty"),
        (agent(model="mystery"), KEYS, "agents.claude_api.pricing"),
        (agent("openai_api"), {}, "export OPENAI_API_KEY"),
        (agent("openai_api", model="gpt"), KEYS, "agents.openai_api.pricing"),
    ],
)
def test_no_start_without_a_key_and_a_price(workspace, node, environ, words):
    with pytest.raises(PipoError) as refusal, define(workspace, node).assembled(environ=environ):
        pass
    assert words in refusal.value.message + refusal.value.hint


async def test_a_packet_cannot_choose_a_model_that_has_no_price(workspace):
    define(workspace, agent(model="${data}"))
    async with serving() as server:
        assert "no price" in (await ask(workspace, "mystery", **at(server)))["message"]
    assert not server.requests


async def test_openai_gets_the_homes_key_and_a_closed_schema(workspace):
    define(workspace, agent("openai_api", model="gpt-mini-2", max_tokens=50))
    refusal = Reply(400, "Use 'max_completion_tokens' instead.")
    async with serving(in_turn(refusal, chat_reply())) as server:
        assert await ask(workspace, **at(server, "openai_api", pricing=PRICING)) == SPAM
    first, request = server.requests
    assert (first.json["max_tokens"], request.json["max_completion_tokens"]) == (50, 50)
    assert (request.target, request.headers["authorization"]) == (
        "/chat/completions",
        f"Bearer {KEY}",
    )
    assert request.json["response_format"] == {
        "type": "json_schema",
        "json_schema": {
            "name": "answer",
            "strict": True,
            "schema": LABEL | {"additionalProperties": False},
        },
    }
    assert usages(workspace)[0]["cost_usd"] == 0.0012


async def test_a_server_that_the_file_names_gets_no_key_and_needs_no_price(workspace):
    chatty = '<think>{"label": 1}?</think>Here:\n```json\n{"label": "spam"}\n```'
    async with serving(in_turn(chat_reply(chatty))) as local, serving() as homes:
        define(workspace, agent("openai_api", model="llama", base_url=f"{local.url}/v1/"))
        setting = at(homes, "openai_api", api_key="env:OPENAI_API_KEY")
        assert await ask(workspace, **setting) == SPAM
    assert local.requests[0].target == "/v1/chat/completions"
    assert KEY not in str(local.requests)
    assert not homes.requests
    assert usages(workspace)[0]["cost_usd"] == 0


async def test_a_key_does_not_follow_a_redirect(workspace):
    async with (
        serving() as other,
        serving(in_turn(Reply(307, headers={"location": other.url}))) as server,
    ):
        assert (await ask(define(workspace), **at(server)))["status"] == 307
    assert not other.requests


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (chat_reply('{"la', "length"), "cut off"),
        (chat_reply(None, refusal="I cannot."), "I cannot."),
        (chat_reply("Spam, I think."), "no JSON"),
    ],
)
async def test_a_chat_reply_without_an_answer_fails_and_counts(workspace, reply, words):
    define(workspace, agent("openai_api"))
    async with serving(in_turn(reply)) as server:
        error = await ask(workspace, **at(server, "openai_api") | {"environ": {}})
    assert words in error["message"]
    assert usages(workspace)[0]["output_tokens"] == 100


@pytest.mark.parametrize("provider", ["claude_api", "openai_api"])
async def test_an_answer_without_usage_is_charged_an_estimate(workspace, provider):
    reply = claude_reply() if provider == "claude_api" else chat_reply().body
    del reply["usage"]
    define(workspace, agent(model="gpt") | {"agent": provider})
    async with (
        serving(lambda request: Reply(200, reply)) as server,
        workspace.running(**at(server, provider, pricing=PRICING)) as live,
    ):
        await live.offer([1, 2])
    assert workspace.states() == ["delivered"] * 2
    usage = usages(workspace)[0]
    assert usage["input_tokens"] > len(server.requests[0].body) / 3
    assert min(usage["output_tokens"], usage["cost_usd"]) > 0
    assert workspace.log().count("a high estimate") == 1
