// Addresses: what follows the `#`, as a path and a query.

/**
 * @typedef {object} Route
 * @property {string} path such as `/p/:name/:tab?`
 * @property {string} tag the page's element, which is handed `params` and `query`
 * @property {() => Promise<unknown>} load
 * @property {string | ((params: Fields) => string)} title
 * @property {boolean} [isPublic] shown without a login, and without the navigation
 */
/** @typedef {Record<string, string>} Fields */
/** @typedef {Record<string, string | number | null | undefined>} Query */

/** @returns {{ path: string, query: Fields }} */
export function here() {
  const [path, ...query] = location.hash.slice(1).split("?");
  return { path: path || "/", query: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/** `link(["p", name, "packets"], { state })`. Empty values are left out.
 * @param {(string | number)[]} segments @param {Query} [query] */
export function link(segments, query = {}) {
  return withQuery(`/${segments.map(encodeURIComponent).join("/")}`, query);
}

/** @param {string} address from `link` @param {{ replace?: boolean }} [options] */
export function go(address, { replace = false } = {}) {
  if (replace) location.replace(address);
  else location.assign(address);
}

/** The present address, with these keys of its query changed. @param {Query} changes */
export function linkWith(changes) {
  const { path, query } = here();
  return withQuery(path, { ...query, ...changes });
}

/** @param {Route[]} routes @param {string} path */
export function match(routes, path) {
  for (const route of routes) {
    const pattern = route.path.replace(/\/:(\w+)(\??)/g, "(?:/(?<$1>[^/]+))$2");
    const found = new RegExp(`^${pattern}/?$`).exec(path);
    if (found) return { route, params: decoded(found.groups ?? {}) };
  }
}

/** @param {string} path @param {Query} query */
function withQuery(path, query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const text = String(new URLSearchParams(given.map(([key, value]) => [key, String(value)])));
  return `#${path}${text && `?${text}`}`;
}

/** Unlike decodeURIComponent, this bears a stray `%`. @param {Fields} groups @returns {Fields} */
function decoded(groups) {
  const given = Object.entries(groups).filter(([, text]) => text !== undefined);
  const pairs = given.map(([key, text]) => `${key}=${text.replace(/[+&]/g, encodeURIComponent)}`);
  return Object.fromEntries(new URLSearchParams(pairs.join("&")));
}
