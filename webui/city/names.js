// Names that must fit a sign. Pure.

/** Long names often differ only at their ends, so the middle goes.
 * @param {string} name @param {number} most letters */
export function shortened(name, most) {
  const letters = [...name];
  if (letters.length <= most) return name;
  const tail = Math.floor(most / 3);
  return [...letters.slice(0, most - tail - 1), "…", ...letters.slice(-tail)].join("");
}
