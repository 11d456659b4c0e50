// An agent's pipeline, whole, for the person who decides on it.
//
// The files are read once, and an approval names their hash. If they change, the page says so and
// keeps showing the old ones until the reader asks for the new.

import { post } from "../../core/api.js";
import { Component } from "../../core/component.js";
import { h } from "../../core/dom.js";
import { go, link } from "../../core/router.js";
import { useStyles } from "../../core/styles.js";
import { plural } from "../../core/wording.js";
import { acting, field } from "../../parts/actions.js";
import { ask } from "../../parts/dialogs.js";
import { facts } from "../../parts/facts.js";
import { shown } from "../../parts/states.js";
import { when } from "../../parts/time.js";
import { toast } from "../../parts/toasts.js";
import { author } from "../../proposals/author.js";
import { linesOf } from "../../source/source.js";
import { hasUnseen, quoted } from "../../source/unseen.js";
import { effects } from "./effects.js";
import { approvalBadge } from "./written.js";

/** @import { Shapes } from "../../core/api.js" */
/** @typedef {Shapes["Approval"]} Approval */

useStyles(import.meta.url);

const AT_REST = ["never started", "stopped", "failed", "crashed"];

class Review extends Component {
  name = "";
  approval = this.read("/approvals/{name}", () => ({ name: this.name, whole: true }));
  // Asked only after the files, so that it is never the older of the two.
  standings = this.read(
    "/approvals",
    () => (this.approval.value && !this.#isRereading ? { brief: true } : null),
    { every: 2000 },
  );
  #isRereading = false;
  /** The files that were shown before these. @type {Shapes["Content"][] | undefined} */
  #earlier;

  /** @override */
  render() {
    return [
      h("a", { href: link(["agents"]) }, "← Agents"),
      shown(this.approval, (approval) => {
        const now =
          this.standings.value?.approvals.find(({ name }) => name === this.name) ?? approval;
        const files = h(
          "section.stack.in-stored-order",
          { "aria-label": "Files" },
          approval.contents?.toSorted(pipelineFirst).map(file),
        );
        return [heading(approval, now), h("div.sides", null, files, this.#verdict(approval, now))];
      }),
    ];
  }

  /** @param {Approval} approval as it is shown @param {Approval} now */
  #verdict(approval, now) {
    const { obstacle, contents = [], current_hash: hash } = approval;
    const hasChanged = now.current_hash !== hash;
    const disabled = hasChanged || Boolean(obstacle);
    const button = (/** @type {boolean} */ start) => ({
      type: "button",
      disabled,
      onclick: acting(() => this.#approve(hash, start)),
    });
    const reread = h(
      "button",
      { type: "button", onclick: acting(() => this.#reread()) },
      "Show the new files",
    );
    const differing = this.#earlier ? differences(this.#earlier, contents) : [];
    return h(
      "section.card.stack",
      { "aria-label": "Decision" },
      h("h2", null, "What it can reach"),
      obstacle
        ? notice("bad", "It cannot be approved as it is", [obstacle.message, obstacle.hint])
        : effects(approval.reach ?? []),
      notice("bad", "It holds unseen characters", contents.flatMap(firstUnseen)),
      hasChanged
        ? notice(
            "warn",
            "The files changed while you were reading",
            ["This page still shows the old ones."],
            reread,
          )
        : notice("info", "Changed since you last read them", differing),
      h(
        "div.row",
        null,
        AT_REST.includes(now.pipeline_state) &&
          h(
            "button.primary",
            button(true),
            now.effective === "approved" ? "Start" : "Approve & start",
          ),
        now.effective !== "approved" && h("button", button(false), "Approve"),
        now.effective !== "rejected" &&
          h(
            "button.danger",
            { type: "button", onclick: acting(() => this.#reject(now)) },
            "Reject",
          ),
      ),
      h(
        "small",
        null,
        `An approval covers exactly ${plural(contents.length, "file")}, as shown: `,
        h("code", { title: hash }, hash.slice(0, 12)),
      ),
    );
  }

  async #reread() {
    this.#earlier = this.approval.value?.contents;
    this.#isRereading = true;
    this.update();
    await this.approval.refresh();
    this.#isRereading = false;
    this.update();
    scrollTo(0, 0);
  }

  /** @param {string} hash @param {boolean} start */
  async #approve(hash, start) {
    await post("/approvals/{name}/approve", { name: this.name, hash, start });
    this.fire("changed");
    toast(`${this.name} is approved, and ${start ? "running" : "its agent may start it"}`);
    go(link(start ? ["p", this.name] : ["agents"]));
  }

  /** @param {Approval} now */
  async #reject({ name, pipeline_state }) {
    const isDone = await ask({
      title: `Reject ${name}?`,
      body: [
        !AT_REST.includes(pipeline_state) &&
          h("p", null, "It is running, and this does not stop it."),
        field(
          "Reason",
          h("textarea", { name: "reason", maxlength: 2000 }),
          "Optional. The agent sees it, and may try again.",
        ),
      ],
      agree: "Reject",
      isDangerous: true,
      act: ({ reason }) =>
        post("/approvals/{name}/reject", { name, reason: reason.trim() || undefined }),
    });
    if (!isDone) return;
    this.fire("changed");
    toast(`${name} is rejected`);
    go(link(["agents"]));
  }
}

customElements.define("pipo-review", Review);

/** @param {Approval} approval @param {Approval} now */
function heading({ name, by, reason, requested_at, file: path }, now) {
  const note = now.note && [": ", quoted(now.note)];
  const about = {
    "Written by": [author(by, "agent"), " ", h("small", null, when(requested_at))],
    "Its reason": reason && quoted(reason),
    Folder: h("span.mono", null, quoted(path.replace(/\/[^/]*$/, ""))),
    Decision: now.decided_by && [`Last ${now.state} by `, quoted(now.decided_by), note],
  };
  return [h("div.row", null, h("h1", null, name), approvalBadge(now)), facts(about)];
}

/** @param {Shapes["Content"]} a @param {Shapes["Content"]} b */
function pipelineFirst(a, b) {
  return Number(b.path.endsWith(".pipo")) - Number(a.path.endsWith(".pipo"));
}

/** @param {Shapes["Content"]} content */
function file({ path, text }) {
  if (text === null) return h("p.notice.bad", { key: path }, quoted(path), " is missing.");
  return h("pipo-source.block", { key: path, ".path": path, ".text": text });
}

/** @type {WeakMap<Shapes["Content"], number>} */
const firstUnseenLines = new WeakMap();

/** @param {Shapes["Content"]} content */
function firstUnseen(content) {
  const line =
    firstUnseenLines.get(content) ?? linesOf(content.text ?? "").findIndex(hasUnseen) + 1;
  firstUnseenLines.set(content, line);
  return line ? [`${content.path}, first on line ${line}`] : [];
}

/** @param {Shapes["Content"][]} before @param {Shapes["Content"][]} after */
function differences(before, after) {
  const [was, is] = [before, after].map(
    (each) => new Map(each.map(({ path, text }) => [path, text])),
  );
  return [...new Set([...was.keys(), ...is.keys()])].filter(
    (path) => was.get(path) !== is.get(path),
  );
}

/** @param {string} tone @param {string} title @param {string[]} lines nothing is shown without any
 * @param {import("../../core/dom.js").Content} [action] */
function notice(tone, title, lines, action) {
  const body = lines.map((line) => h("p", null, quoted(line)));
  return (
    lines.length > 0 &&
    h(`div.notice.${tone}`, { role: "alert" }, h("strong", null, title), body, action)
  );
}
