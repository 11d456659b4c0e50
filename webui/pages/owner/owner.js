// The pages for someone who has not logged in. They come together, so as to be of one version.

import "./forgot.js";
import "./login.js";
import "./reset.js";
import "./setup.js";
