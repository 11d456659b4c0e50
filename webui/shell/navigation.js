// The bar at the top of every page.

import { h } from "../core/dom.js";
import { useStyles } from "../core/styles.js";
import { emoji } from "../parts/text.js";
import "./theme.js";
import "./waiting.js";

useStyles(import.meta.url);

const PLACES = [
  { href: "#/", picture: "🚰", label: "Pipelines", covers: /^\/($|p\/)/ },
  { href: "#/build", picture: "🧱", label: "Build", covers: /^\/build/ },
  { href: "#/top", picture: "🧮", label: "Tasks", covers: /^\/top/ },
  { href: "#/bots", picture: "🤖", label: "Bots", covers: /^\/bots/ },
  { href: "#/agents", picture: "🔑", label: "Agents", covers: /^\/(agents|connect)/ },
  { href: "#/settings", picture: "⚙️", label: "Settings", covers: /^\/settings/ },
];

/** @param {string} path */
export function navigation(path) {
  const links = PLACES.map(({ href, picture, label, covers }) =>
    h(
      "a",
      { href, "aria-current": covers.test(path) ? "page" : null },
      emoji(picture),
      label,
      href === "#/agents" && h("pipo-waiting"),
    ),
  );
  return h(
    "header.top-bar",
    null,
    h("a.brand", { href: "#/" }, h("img", { src: "/ui/pipo.svg", alt: "" }), "Pipo"),
    h("nav", { "aria-label": "Main" }, links),
    h("pipo-theme"),
  );
}
