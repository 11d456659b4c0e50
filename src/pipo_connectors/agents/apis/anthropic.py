"""Anthropic's Messages API. The answer is the input of a tool that the model is made to call."""

from pipo_connectors.agents.apis.asking import ApiAgent, Question
from pipo_connectors.agents.reading import (
    anthropic_usage,
    cut_off,
    json_in,
    member,
    objects_of_type,
    text_of,
    unusable,
)
from pipo_connectors.capabilities.spend import Usage
from pipo_lang.values import Value

__all__ = ["ClaudeApi"]

_TOOL = "pipo_output"


class ClaudeApi(ApiAgent):
    provider = "claude_api"
    path = "/v1/messages"
    contested_field = b"tool_choice"  # the newest models cannot be forced, only asked

    def headers(self, key: str) -> dict[str, str]:
        return {"x-api-key": key, "anthropic-version": "2023-06-01"}

    def body(self, question: Question, *, in_other_form: bool) -> Value:
        tool = {"name": _TOOL, "description": "Give the answer.", "input_schema": self.shape.schema}
        body = {
            "model": question.model,
            "max_tokens": question.max_tokens,
            "messages": [{"role": "user", "content": question.prompt}],
            "tools": [tool],
        }
        if in_other_form:
            return body | {"system": f"Answer by calling {_TOOL} once, and in no other way."}
        return body | {"tool_choice": {"type": "tool", "name": _TOOL}}

    def usage_in(self, reply: Value) -> Usage:
        return anthropic_usage(member(reply, "usage"))

    def answer_in(self, reply: Value) -> Value:
        reason, content = member(reply, "stop_reason"), member(reply, "content")
        if reason in ("max_tokens", "model_context_window_exceeded"):
            raise cut_off()
        if reason == "refusal":
            raise unusable("the model refused to answer")
        for block in objects_of_type("tool_use", content):
            if block.get("name") == _TOOL:
                return block.get("input")
        return json_in(text_of(content))
