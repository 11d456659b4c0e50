// The frame around every page, and the choice of page.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { go, here, link, match } from "../core/router.js";
import { useStyles } from "../core/styles.js";
import { lazy } from "../parts/lazy.js";
import { empty, loading, problem } from "../parts/states.js";
import { ROUTES } from "../routes.js";
import { detour } from "./gate.js";
import "./napping.js";
import { navigation } from "./navigation.js";
import { restartBanner } from "./restart-banner.js";
import { watch } from "./watch.js";

useStyles(import.meta.url);

/** @typedef {ReturnType<typeof match>} Found */

class App extends Component {
  /** @type {string | undefined} */
  #place;
  /** What `#page` was made for. A page draws again whenever it is handed new props. */
  #address = "";
  /** @type {import("../core/dom.js").Content} */
  #page;

  /** @override @param {AbortSignal} signal */
  start(signal) {
    addEventListener("hashchange", () => this.update(), { signal });
    watch.addEventListener("news", () => this.update(), { signal });
    watch.begin();
  }

  /** @override */
  render() {
    const { path, query } = here();
    const found = match(ROUTES, path);
    const isPublic = found?.route.isPublic ?? false;
    const title = found?.route.title ?? "Not found";
    document.title = `${typeof title === "string" ? title : title(found?.params ?? {})} · Pipo`;
    const { auth, isAdmitted, hasBeenReady, error } = watch;
    const instead = auth && detour({ path, query, isPublic }, { isAdmitted, hasOwner: auth.owner });
    if (instead) go(instead, { replace: true });
    const isShown = auth && !instead && (isPublic || hasBeenReady);
    const content = isShown ? this.#pageFor(found, query) : error ? problem(error) : loading();
    return [
      isShown && !isPublic && [this.#skipLink(), navigation(path), restartBanner()],
      h("main", { tabindex: -1 }, content),
      h("pipo-napping"),
    ];
  }

  /** @override */
  drawn() {
    const place = placeOf(match(ROUTES, here().path));
    if (this.#place !== undefined && place !== this.#place) {
      this.querySelector("main")?.focus({ preventScroll: true });
      scrollTo(0, 0);
      watch.look(); // the page's modules may have come from another version
    }
    this.#place = place;
  }

  /** @param {Found} found @param {Record<string, string>} query */
  #pageFor(found, query) {
    if (!this.#page || this.#address !== location.hash) {
      this.#address = location.hash;
      this.#page = found
        ? lazy(found.route, { ".params": found.params, ".query": query }, placeOf(found))
        : empty("🧭", "There is no such page", h("a", { href: link([]) }, "See your pipelines"));
    }
    return this.#page;
  }

  #skipLink() {
    // The part after the `#` is the router's, so a plain anchor cannot do this.
    const onclick = (/** @type {Event} */ event) => {
      event.preventDefault();
      this.querySelector("main")?.focus();
    };
    return h("a.button.skip-link", { href: location.hash || "#/", onclick }, "Skip to content");
  }
}

customElements.define("pipo-app", App);

/** What makes it another page: not its query, nor an optional part such as a tab.
 * @param {Found} found */
function placeOf(found) {
  const fill = (/** @type {string} */ _, /** @type {string} */ key) => found?.params[key] ?? "";
  return found?.route.path.replace(/\/:\w+\?/g, "").replace(/:(\w+)/g, fill) ?? "";
}
