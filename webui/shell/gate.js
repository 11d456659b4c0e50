// Who may see which address, and where the others go. Pure.

import { link } from "../core/router.js";

/**
 * The address to show in place of this one, if any. `next` in the query leads back.
 * @param {{ path: string, query: Record<string, string>, isPublic: boolean }} asked
 * @param {{ isAdmitted: boolean, hasOwner: boolean }} visitor
 */
export function detour({ path, query, isPublic }, { isAdmitted, hasOwner }) {
  const door = hasOwner ? "login" : "setup";
  if (!isPublic) {
    const address = link([], query).replace("#/", () => path);
    return isAdmitted ? undefined : link([door], { next: address === "/" ? null : address });
  }
  const page = path.split("/")[1];
  if (page === "reset" && hasOwner) return undefined;
  if (isAdmitted) return wayBack(query);
  return (page === "setup") === hasOwner ? link([door], { next: query.next }) : undefined;
}

/** Only ever a place in the dashboard. @param {Record<string, string>} query */
export function wayBack({ next }) {
  return next?.startsWith("/") ? `#${next}` : link([]);
}
