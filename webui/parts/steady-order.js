// Keep a list's order while someone points or tabs into it, so that no click lands on another row.

/** @template {{ name: string }} Item */
export class SteadyOrder {
  /** @type {Map<string, number>} */
  #places = new Map();

  /**
   * @param {Item[]} sorted
   * @param {Element | null} list the element that shows them
   * @returns {Item[]} as they were last time if the list is in use, with new ones at the end
   */
  of(sorted, list) {
    const place = (/** @type {Item} */ item) => this.#places.get(item.name) ?? this.#places.size;
    const items = list && isInUse(list) ? sorted.toSorted((a, b) => place(a) - place(b)) : sorted;
    this.#places = new Map(items.map(({ name }, index) => [name, index]));
    return items;
  }
}

/** On a touch screen, `:hover` sticks to whatever was last tapped. @param {Element} list */
export function isInUse(list) {
  const isPointedAt = matchMedia("(any-hover: hover)").matches && list.matches(":hover");
  return isPointedAt || list.matches(":has(:focus-visible, :popover-open)");
}
