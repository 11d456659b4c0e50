// The fields in which the owner says what a client may do, where, and under which name.

import { h } from "../../core/dom.js";
import { field, Mistake } from "../../parts/actions.js";
import { badge } from "../../parts/text.js";

/** @typedef {import("../../core/api.js").Shapes["ClientRequest"]} Request */

const SCOPES = {
  read: "See pipelines, packets and events, and test a pipeline's text.",
  operate: "Also pause, resume, push, replay, rerun and resolve.",
  edit: "Also change pipelines and roll them back, often with no approval.",
  author: "Also write new pipelines, and start them once they are approved.",
};

const UNREAD_AUTHORING =
  "Also write and start pipelines. Auto-approve is on, so it can run any program as you.";

/** @param {Request} request @param {boolean} isAutoApproved */
export function scopeField({ scopes, scope: asked }, isAutoApproved) {
  const meanings = isAutoApproved ? { ...SCOPES, author: UNREAD_AUTHORING } : SCOPES;
  const choices = scopes.map((scope) =>
    h(
      "label.choice.option",
      null,
      h("input", { type: "radio", name: "scope", value: scope, checked: scope === asked }),
      h(
        "span",
        null,
        h("strong", null, scope),
        " ",
        scope === asked && badge("plain", "asked for"),
        h("small.block", null, meanings[scope]),
      ),
    ),
  );
  const limit = h(
    "small",
    null,
    "Each pipeline's ",
    h("code", null, "agent:"),
    " block limits this further.",
  );
  return h("fieldset.stack.tight", null, h("legend", null, "What it may do"), choices, limit);
}

/** @param {Request} request */
export function pipelinesField({ pipelines }) {
  const choice = (/** @type {Record<string, unknown>} */ input, /** @type {string} */ label) =>
    h("label.choice", { key: input.value }, h("input", input), label);
  const boxes = pipelines.map((name) =>
    choice({ type: "checkbox", name: "pipeline", value: name }, name),
  );
  const others = field(
    "Other names",
    h("input", { name: "others", autocomplete: "off" }),
    "Pipelines that it may write later, with commas between.",
  );
  return h(
    "fieldset.stack.tight",
    null,
    h("legend", null, "On which pipelines"),
    choice(
      { type: "radio", name: "reach", value: "all", checked: true },
      "All, including future ones",
    ),
    choice({ type: "radio", name: "reach", value: "some" }, "Only some"),
    h("div.some.stack.tight", null, h("div.columns", null, boxes), others),
  );
}

/** @param {Request} request @param {string} name as typed @param {(name: string) => void} typed */
export function nameField({ taken_names }, name, typed) {
  const input = h("input", {
    name: "name",
    ".value": name,
    required: true,
    maxlength: 64,
    pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*",
    title: "Letters, digits, dots, underscores and hyphens",
    autocomplete: "off",
    oninput: (/** @type {{ target: HTMLInputElement }} */ { target }) => typed(target.value),
  });
  const key = name.toLowerCase();
  const sharing =
    Object.hasOwn(taken_names, key) &&
    h(
      "div.notice.warn",
      { key },
      h("strong", null, `That is already the name of ${taken_names[key]}`),
      h(
        "label.choice",
        null,
        h("input", { type: "checkbox", name: "share_name", required: true }),
        "Let this client own what that agent wrote",
      ),
    );
  return [field("Its name here", input, "What it does is recorded under this name."), sharing];
}

/** Throws a Mistake. @param {HTMLFormElement} form */
export function termsIn(form) {
  const data = new FormData(form);
  const others = String(data.get("others"))
    .split(/[\s,]+/)
    .filter(Boolean);
  const chosen = [...new Set([...data.getAll("pipeline").map(String), ...others])];
  const isAll = data.get("reach") === "all";
  if (!isAll && !chosen.length)
    throw new Mistake("no pipeline is chosen", "tick one, or allow all");
  return {
    name: String(data.get("name")),
    scope: /** @type {Request["scope"]} */ (data.get("scope")),
    pipelines: isAll ? undefined : chosen,
    share_name: data.has("share_name"),
  };
}
