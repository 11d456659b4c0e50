// Every page's address. A page's module is fetched when it is first shown.

const BEFORE_LOGIN = { isPublic: true, load: () => import("./pages/owner/owner.js") };
const AGENTS = { tag: "pipo-agents", load: () => import("./pages/agents/agents.js") };

/** @type {import("./core/router.js").Route[]} */
export const ROUTES = [
  {
    path: "/",
    tag: "pipo-pipelines",
    title: "Pipelines",
    load: () => import("./pages/pipelines/pipelines.js"),
  },
  { path: "/top", tag: "pipo-tasks", title: "Tasks", load: () => import("./pages/tasks/tasks.js") },
  {
    path: "/p/:name/:tab?/:id?",
    tag: "pipo-pipeline",
    title: ({ name }) => name,
    load: () => import("./pages/pipeline/pipeline.js"),
  },
  {
    path: "/build",
    tag: "pipo-builder",
    title: "Build",
    load: () => import("./pages/builder/builder.js"),
  },
  { path: "/bots", tag: "pipo-bots", title: "Bots", load: () => import("./pages/bots/bots.js") },
  {
    path: "/settings",
    tag: "pipo-settings",
    title: "Settings",
    load: () => import("./pages/settings/settings.js"),
  },
  { path: "/setup/:code?", tag: "pipo-setup", title: "Set up", ...BEFORE_LOGIN },
  { path: "/login", tag: "pipo-login", title: "Log in", ...BEFORE_LOGIN },
  { path: "/forgot", tag: "pipo-forgot", title: "Forgotten password", ...BEFORE_LOGIN },
  { path: "/reset/:token", tag: "pipo-reset", title: "New password", ...BEFORE_LOGIN },
  { path: "/agents", title: "Agents", ...AGENTS },
  { path: "/agents/:name", title: ({ name }) => `Review ${name}`, ...AGENTS },
  {
    path: "/connect/:id",
    tag: "pipo-connect",
    title: "Connect a client",
    load: () => import("./pages/connect/connect.js"),
  },
];
