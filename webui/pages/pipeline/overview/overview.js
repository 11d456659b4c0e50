// A pipeline at a glance.

import "../../../charts/charts.js";
