// Every page's address. A page's module is fetched when it is first shown.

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
];
