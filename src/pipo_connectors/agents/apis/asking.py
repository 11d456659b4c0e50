"""One question to a model's API: the budget, the request, the usage, and only then the answer."""

from abc import ABC, abstractmethod
from typing import ClassVar

import attrs

from pipo_connectors.agents.claude_api import ClaudeApiSettings
from pipo_connectors.agents.openai_api import OpenAiApiSettings
from pipo_connectors.agents.shapes import AnswerShape
from pipo_connectors.capabilities.spend import Account, Spend, Usage
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.capabilities.web import Answer, Request, Web
from pipo_connectors.failures import StepError
from pipo_lang.values import JsonError, Value, as_text, duration_ms, read_json, write_json

__all__ = ["ApiAgent", "Question"]

_MOST_BYTES = 25 << 20
_BYTES_PER_TOKEN = 2  # about half of what is usual, so that an estimate errs on the dear side


@attrs.frozen
class Question:
    base_url: str
    model: str
    prompt: str
    max_tokens: int


class ApiAgent(ABC):
    """Each API has one field that only some models take. A 400 that names it costs nothing, so
    the question is put again in its other form, which that model then always gets."""

    provider: ClassVar[str]
    path: ClassVar[str]
    contested_field: ClassVar[bytes]

    def __init__(
        self,
        settings: ClaudeApiSettings | OpenAiApiSettings,
        *,
        schema: Value,
        account: Account,
        spend: Spend,
        web: Web,
        trail: Trail,
    ) -> None:
        self._defaults = attrs.asdict(settings)
        self.shape = AnswerShape(schema)
        self.account = account
        self._spend = spend
        self._web = web
        self._trail = trail
        self._has_estimated = False
        self._contesting: set[str] = set()

    @abstractmethod
    def headers(self, key: str) -> dict[str, str]: ...

    @abstractmethod
    def body(self, question: Question, *, in_other_form: bool) -> Value: ...

    @abstractmethod
    def usage_in(self, reply: Value) -> Usage: ...

    @abstractmethod
    def answer_in(self, reply: Value) -> Value: ...

    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        model, wanted = as_text(settings.get("model", "")), self._defaults["max_tokens"]
        tab = await self._spend.open_tab(model, key, meta)
        question = Question(
            as_text(settings.get("base_url") or self.account.base_url).rstrip("/"),
            model,
            as_text(settings.get("prompt", "")),
            min(wanted, tab.tokens_left or wanted),
        )
        answer = await self._ask(question)
        reply = self._reply_in(answer)
        await tab.add(self._completed(self.usage_in(reply), question, answer))
        return self.shape.unwrapped(self.answer_in(reply))

    def _completed(self, usage: Usage, question: Question, answer: Answer) -> Usage:
        """What goes unreported must not count as free, or no cap could ever be reached."""
        if usage.input_tokens or usage.output_tokens:
            return usage
        if not self._has_estimated:
            self._has_estimated = True
            message = f"{answer.request} did not say how many tokens it used"
            self._trail.log("warn", f"{message}; such calls are charged a high estimate")
        sent = write_json(self.body(question, in_other_form=True)).encode()
        return Usage(
            len(sent) // _BYTES_PER_TOKEN,
            min(question.max_tokens, len(answer.body) // _BYTES_PER_TOKEN),
        )

    async def _ask(self, question: Question) -> Answer:
        in_other_form = question.model in self._contesting
        answer = await self._post(question, in_other_form=in_other_form)
        if answer.status == 400 and self.contested_field in answer.body and not in_other_form:
            answer = await self._post(question, in_other_form=True)
            if answer.is_success:
                self._contesting.add(question.model)
        return answer

    async def _post(self, question: Question, *, in_other_form: bool) -> Answer:
        key = self.account.key
        request = Request(
            method="POST",
            url=question.base_url + self.path,
            headers={"content-type": "application/json", **(self.headers(key) if key else {})},
            body=write_json(self.body(question, in_other_form=in_other_form)).encode(),
            timeout=duration_ms(self._defaults["timeout"]) / 1000,
            max_body=_MOST_BYTES,
        )
        return await self._web.fetch(request)

    def _reply_in(self, answer: Answer) -> Value:
        if not answer.is_success:
            error = answer.failure()
            error.hint = self._hint_for(answer.status) or error.hint
            raise error
        try:
            return read_json(answer.body)
        except JsonError as error:
            message = f"{answer.request} did not answer with JSON: {error.message}"
            raise StepError("decode", message, hint="check the base_url") from None

    def _hint_for(self, status: int) -> str | None:
        home = f"agents.{self.provider} in the home's config.yaml"
        if status in (401, 403) and self.account.key:
            return f"check the key that is named by api_key under {home}"
        if status in (401, 403):
            return f"no key was sent; to send one, set base_url and api_key under {home} instead"
        if status in (408, 429) or status >= 500:
            return None
        return "check the model's id, the schema and the base_url"
