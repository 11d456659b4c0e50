// Start the dashboard, unless this browser would round the integers in people's data.

import { keepsDigits } from "./core/json.js";
import { stylesLoaded } from "./core/styles.js";
import "./shell/app.js";

if (keepsDigits) {
  stylesLoaded().then(() => document.body.append(document.createElement("pipo-app")));
} else {
  document.body.append("This browser is too old to show large numbers exactly. Please update it.");
}
