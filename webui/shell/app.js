// The frame around every page, and the choice of page.

import { Component } from "../core/component.js";
import { h } from "../core/dom.js";
import { here, link, match } from "../core/router.js";
import { useStyles } from "../core/styles.js";
import { lazy } from "../parts/lazy.js";
import { empty } from "../parts/states.js";
import { ROUTES } from "../routes.js";
import { navigation } from "./navigation.js";

useStyles(import.meta.url);

class App extends Component {
  /** @override @param {AbortSignal} signal */
  start(signal) {
    addEventListener("hashchange", () => this.update(), { signal });
  }

  /** @override */
  render() {
    const { path, query } = here();
    const found = match(ROUTES, path);
    const title = found?.route.title ?? "Not found";
    document.title = `${typeof title === "string" ? title : title(found?.params ?? {})} · Pipo`;
    const page = found
      ? lazy(found.route, { ".params": found.params, ".query": query })
      : empty("🧭", "There is no such page", h("a", { href: link([]) }, "See your pipelines"));
    return [!found?.route.isPublic && navigation(path), h("main", { tabindex: -1 }, page)];
  }
}

customElements.define("pipo-app", App);
