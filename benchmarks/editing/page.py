"""Time the builder in Chromium, from typing until the list of problems has been drawn."""

from collections.abc import Iterator
from urllib.parse import urlencode

from benchmarks.editing.builder import Builder
from benchmarks.editing.drafts import Draft
from benchmarks.harness.browser import Browser, fresh_tab
from benchmarks.harness.failures import WrongResult

__all__ = ["time_typing"]

_BETWEEN_MS = 200  # as a person types, and so that one edit's work does not count for the next

_TYPE = """
async (field, [text, shows]) => {
  const problems = document.querySelector("pipo-problems");
  const shown = new Promise((resolve, reject) => {
    setTimeout(reject, 30000, new Error(`the problems never showed ${shows}`));
    new MutationObserver((_, observer) => {
      if (!problems.textContent.includes(shows)) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(resolve));
    }).observe(problems, { childList: true, characterData: true, subtree: true });
  });
  const began = performance.now();
  field.value = text;
  field.dispatchEvent(new InputEvent("input", { bubbles: true }));
  await shown;
  return performance.now() - began;
}
"""


def time_typing(
    browser: Browser, builder: Builder, draft: Draft, edits: range, *, in_form: bool, stage: str
) -> Iterator[float]:
    """The first edit must be a wrong one, so that each changes the list."""
    headers = {"Authorization": f"Bearer {builder.key}"}
    with fresh_tab(browser, stage=stage, headers=headers) as page:
        page.goto(f"http://127.0.0.1:{builder.port}/ui/#/build?{urlencode({'file': draft.file})}")
        page.get_by_role("button", name=f"Block paid{draft.stage}", exact=True).press("Enter")
        yaml = page.get_by_label("YAML", exact=True).get_by_role("textbox")
        field = page.get_by_role("textbox", name="filter") if in_form else yaml
        field.focus()
        for edit in edits:
            page.wait_for_timeout(_BETWEEN_MS)
            text = draft.condition(edit) if in_form else draft.edited(edit)
            shows = f"paid{draft.stage} · line {draft.line}" if edit % 2 else "No problems"
            yield field.evaluate(_TYPE, [text, shows]) / 1000
            if yaml.input_value() != draft.edited(edit):
                raise WrongResult(f"edit {edit} changed more than its own line")
