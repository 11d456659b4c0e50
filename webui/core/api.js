// The one client of the engine's REST API. Its types come from the OpenAPI document.

import { readJson, writeJson } from "./json.js";

/** @import { components, paths } from "pipo-openapi" */

/** @typedef {components["schemas"]} Shapes */
/** @template {"get" | "post"} M
 * @typedef {{ [P in keyof paths]: paths[P][M] extends object ? P : never }[keyof paths]} PathsOf */
/** @template P @typedef {P extends `/api${infer Rest}` ? Rest : never} Short */
/** @typedef {Short<PathsOf<"get">>} GetPath */
/** @typedef {Short<PathsOf<"post">>} PostPath */
/** @template {string} P @template {"get" | "post"} M
 * @typedef {`/api${P}` extends keyof paths ? paths[`/api${P}`][M] : never} Operation */
/** @template T @typedef {T extends { content: { "application/json": infer B } } ? B : never} Body */
/** @template T @typedef {[NonNullable<T>] extends [never] ? {} : NonNullable<T>} Given */
/** @template O @typedef {O extends { parameters: { path?: infer P, query?: infer Q } }
 *   ? Given<P> & Given<Q> : never} InUrl */
/** @template O @typedef {O extends { requestBody: infer R }
 *   ? Body<R> extends Record<string, never> ? {} : Body<R> : {}} InBody */
/** @template O @typedef {O extends { responses: infer R }
 *   ? Body<R[keyof R & (200 | 201 | 202)]> : never} Answer */
/** @template {GetPath} P @typedef {InUrl<Operation<P, "get">>} GetArgs */
/** @template {GetPath} P @typedef {Answer<Operation<P, "get">>} Got */
/** @template {PostPath} P
 * @typedef {InUrl<Operation<P, "post">> & InBody<Operation<P, "post">>} PostArgs */
/** @template {PostPath} P @typedef {Answer<Operation<P, "post">>} Posted */

const READ_PATIENCE_MS = 30_000;

/** Fires `unreachable` when a request gets no answer, and `stranger` when a login is needed. */
export const connection = new EventTarget();

export class ApiError extends Error {
  /** @param {number} status 0 if nothing answered @param {Record<string, any>} body */
  constructor(status, body) {
    super(body.error);
    this.status = status;
    /** @type {string} */
    this.code = body.code;
    /** @type {string} */
    this.hint = body.hint;
    this.body = body;
  }

  /** Whether asking again may help. */
  get isPassing() {
    return [0, 502, 503, 504].includes(this.status);
  }
}

/**
 * `get("/pipelines/{name}/packets", { name, limit: 50 })`. Rejects with an ApiError.
 * @template {GetPath} P
 * @param {P} path @param {GetArgs<P>} [args] @param {AbortSignal} [signal]
 * @returns {Promise<Got<P>>}
 */
export function get(path, args, signal) {
  const [url, rest] = fill(path, args);
  const given = Object.entries(rest).filter(([, value]) => value != null);
  const query = new URLSearchParams(given.map(([key, value]) => [key, String(value)]));
  const patience = AbortSignal.timeout(READ_PATIENCE_MS);
  return send(given.length ? `${url}?${query}` : url, {
    signal: signal ? AbortSignal.any([signal, patience]) : patience,
  });
}

/**
 * @template {PostPath} P
 * @param {P} path @param {PostArgs<P>} [args] @param {AbortSignal} [signal]
 * @returns {Promise<Posted<P>>}
 */
export function post(path, args, signal) {
  const [url, rest] = fill(path, args);
  const headers = { "Content-Type": "application/json" };
  return send(url, { method: "POST", headers, body: writeJson(rest), signal });
}

/** @param {string} path @param {unknown} args @returns {[string, Record<string, unknown>]} */
function fill(path, args) {
  const rest = { .../** @type {Record<string, unknown>} */ (args) };
  const url = path.replace(/\{(\w+)\}/g, (_, key) => {
    const value = String(rest[key]);
    delete rest[key];
    // The browser would resolve these, and so ask another route.
    return /^\.{0,2}$/.test(value) ? "%20" : encodeURIComponent(value);
  });
  return [`/api${url}`, rest];
}

/** @param {string} url @param {RequestInit} request */
async function send(url, request) {
  let response;
  let text;
  try {
    response = await fetch(url, request);
    text = await response.text();
  } catch (error) {
    if (error instanceof DOMException && error.name === "AbortError") throw error;
    throw unanswered(request);
  }
  // Anything else comes from a proxy in front of the engine.
  if (!response.headers.get("content-type")?.includes("json")) throw unanswered(request);
  const body = readJson(text);
  if (response.ok) return body;
  if (["login_required", "owner_setup_required"].includes(body.code)) {
    connection.dispatchEvent(new Event("stranger"));
  }
  if (body.routes) {
    body.error = "this engine is older than the dashboard, and cannot do that yet";
    body.hint = "restart it with `pipo engine restart`";
  }
  throw new ApiError(response.status, body);
}

/** @param {RequestInit} request */
function unanswered(request) {
  connection.dispatchEvent(new Event("unreachable"));
  const hint = request.body
    ? "it may have acted all the same, so look before you try again"
    : "wake it with `pipo ui`";
  return new ApiError(0, { code: "unreachable", error: "the engine did not answer", hint });
}
