"""OpenAI's Chat Completions API, which most servers for local models speak too."""

from pipo_connectors.agents.apis.asking import ApiAgent, Question
from pipo_connectors.agents.openai_api import OPENAI_URL
from pipo_connectors.agents.reading import count, cut_off, json_in, member, text_of, unusable
from pipo_connectors.capabilities.spend import Usage
from pipo_lang.values import Value, as_text

__all__ = ["OpenAiApi"]


class OpenAiApi(ApiAgent):
    provider = "openai_api"
    path = "/chat/completions"
    # Reasoning models insist on it, while Ollama ignores it and would then have no limit.
    contested_field = b"max_completion_tokens"

    def headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"}

    def body(self, question: Question, *, in_other_form: bool) -> Value:
        strict = self.shape.strict
        format = {"name": "answer", "schema": strict or self.shape.schema, "strict": bool(strict)}
        is_modern = in_other_form or question.base_url == OPENAI_URL
        return {
            "model": question.model,
            "messages": [{"role": "user", "content": question.prompt}],
            "max_completion_tokens" if is_modern else "max_tokens": question.max_tokens,
            "response_format": {"type": "json_schema", "json_schema": format},
        }

    def usage_in(self, reply: Value) -> Usage:
        usage = member(reply, "usage")
        return Usage(count(usage, "prompt_tokens"), count(usage, "completion_tokens"))

    def answer_in(self, reply: Value) -> Value:
        choice = member(reply, "choices", 0)
        reason, message = member(choice, "finish_reason"), member(choice, "message")
        if reason == "length":
            raise cut_off()
        if (refusal := member(message, "refusal")) or reason == "content_filter":
            raise unusable(f"the model refused to answer: {as_text(refusal or reason)}")
        return json_in(text_of(member(message, "content")))
