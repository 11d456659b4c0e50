// A moment as the time since or until it, ticking, with the date in its tooltip.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { duration, moment } from "../core/wording.js";

class RelativeTime extends Component {
  /** @type {number | string} */
  at = 0;

  /** @override @param {AbortSignal} signal */
  start(signal) {
    const ticking = setInterval(() => this.update(), 1000);
    signal.addEventListener("abort", () => clearInterval(ticking));
  }

  /** @override */
  render() {
    const date = new Date(this.at);
    const ms = Math.trunc((Date.now() - date.getTime()) / 1000) * 1000;
    const text = ms < -1000 ? `in ${duration(-ms)}` : ms < 2000 ? "just now" : ago(ms);
    return h("time", { datetime: date.toISOString(), title: moment(this.at) }, text);
  }
}

customElements.define("pipo-time", RelativeTime);

/** Only the largest unit, so that a list of times stays still. @param {number} ms */
function ago(ms) {
  return `${duration(ms).replace(" s", "s").split(" ")[0]} ago`;
}

/** @param {number | string} at epoch ms or ISO 8601 */
export function when(at) {
  return h("pipo-time.nowrap", { ".at": at });
}
