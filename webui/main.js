// Start the dashboard, unless this browser would round the integers in people's data.

import { keepsDigits } from "./core/json.js";
import { here, match } from "./core/router.js";
import { stylesLoaded } from "./core/styles.js";
import { ROUTES } from "./routes.js";
import "./shell/app.js";

if (keepsDigits) {
  // The page comes while the shell asks who is there. `lazy` tells of a failure.
  match(ROUTES, here().path)
    ?.route.load()
    .catch(() => {});
  stylesLoaded().then(() => document.body.append(document.createElement("pipo-app")));
} else {
  document.body.append("This browser is too old to show large numbers exactly. Please update it.");
}
