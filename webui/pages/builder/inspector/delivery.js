// The output's delivery check, which the file keeps apart from the output.

import { fieldOf, problemsShown } from "../../../forms/pieces.js";
import { inside, problemsIn } from "../../../forms/place.js";
import { mappingOf, withKey } from "../edits/mappings.js";
import { NO_SETTINGS, settingsKept, withSettings } from "./connectors.js";
import { fieldsOf, picker, policyForm, section } from "./sections.js";

/** @param {import("../draft.js").Draft} draft @param {import("../../../forms/place.js").Place} root
 * @param {string | null} to the output's connector */
export function delivery({ catalog }, root, to) {
  const { check, ...rest } = mappingOf(catalog.forms.delivered.properties);
  const properties = { check, with: {}, ...rest, on_fail: policyForm(rest.on_fail) };
  const place = {
    ...inside(root, "delivered"),
    schema: { ...catalog.forms.delivered, properties },
  };
  const supported = Object.entries(catalog.checks).filter(([, it]) =>
    it.outputs.includes(to ?? ""),
  );
  const delivered = mappingOf(place.value);
  const chosen = typeof delivered.check === "string" ? delivered.check : check.default;
  const schema = catalog.checks[chosen]?.with ?? NO_SETTINGS;
  const choose = (/** @type {string} */ name) => {
    const named = withKey(delivered, "check", name, Object.keys(delivered));
    place.set(
      withSettings(named, "check", settingsKept(delivered.with, catalog.checks[name].with)),
    );
  };
  return section(
    "Delivery",
    picker("Delivery check", Object.fromEntries(supported), chosen, choose),
    problemsShown(problemsIn(place, "check")),
    fieldOf({ ...inside(place, "with"), name: "check", schema }, { key: chosen }),
    fieldsOf(place, ["check", "with"]),
  );
}
