// The screen for an engine that is away. As a modal dialog it leaves the page beneath untouched,
// with its typed text, and gives the focus back.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";
import { mascot } from "./mascot.js";
import { watch } from "./watch.js";

useStyles(import.meta.url);

const USUAL_HOME = /^\/(root|(home|Users)\/[^/]+)\/\.pipo$/;
const USUAL_PORT = 4747;

const WORDS = {
  napping: {
    title: "Pipo is napping",
    text: "The engine does not answer. It dozes off when it has nothing to do. Wake it with:",
    isOff: true,
  },
  stopped: {
    title: "You stopped the engine",
    text: "This starts it again, with the pipelines that it drained:",
    isOff: true,
  },
  lost: {
    title: "The engine has not come back",
    text: "It stopped for the restart, and has been silent since. This starts it, or says why not:",
    isOff: true,
  },
  starting: { title: "Waking up…", text: "The engine is finding its pipelines.", isOff: false },
  stopping: {
    title: "Winding down…",
    text: "The engine stops once its pipelines have finished the packets in hand.",
    isOff: false,
  },
  restarting: {
    title: "Restarting…",
    text: "Pipelines finish the packets in hand, and start again with the new engine.",
    isOff: false,
  },
};

class Napping extends Component {
  /** @override @param {AbortSignal} signal */
  start(signal) {
    watch.addEventListener("news", () => this.update(), { signal });
  }

  /** @override */
  render() {
    const words = watch.absence && WORDS[watch.absence];
    if (!words) return h("dialog");
    const props = {
      role: "alertdialog",
      "aria-label": words.title,
      closedby: "none",
      onclose: () => this.update(), // where Escape closes it all the same
    };
    return h(
      "dialog",
      props,
      h(
        "div",
        { "aria-live": "polite" },
        mascot(words.isOff ? "asleep" : "busy"),
        h("h1", { tabindex: -1, autofocus: true }, words.title),
        h("p.soft", null, words.text),
        words.isOff && h("pre", null, wakingCommand()),
        h("small", null, "This page reconnects by itself."),
      ),
    );
  }

  /** @override */
  drawn() {
    const dialog = this.querySelector("dialog");
    if (!watch.absence) dialog?.close();
    else if (!dialog?.open) dialog?.showModal();
  }
}

customElements.define("pipo-napping", Napping);

/** It names the home and the port unless they are the usual ones, or this page would wait in vain. */
function wakingCommand() {
  const { home, listen } = watch.about ?? {};
  const words = ["pipo engine start"];
  if (home && !USUAL_HOME.test(home)) words.push("--home", forShell(home));
  if (listen && listen !== USUAL_PORT) words.push("--listen", String(listen));
  return words.join(" ");
}

/** @param {string} text */
function forShell(text) {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
