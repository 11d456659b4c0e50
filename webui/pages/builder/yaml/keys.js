// What Tab and Enter do to YAML.

/** @typedef {{ text: string, start: number, end: number }} Typing a text and what is selected */

const STEP = "  ";

/** Moves the selected lines in or out. @param {Typing} typing @param {boolean} isOut
 * @returns {Typing} */
export function indented({ text, start, end }, isOut) {
  const from = lineStart(text, start);
  const stop = text.indexOf("\n", end > start ? end - 1 : end);
  const to = stop < 0 ? text.length : stop;
  const lines = text.slice(from, to).split("\n");
  const moved = lines.map((line) => {
    if (isOut) return line.replace(/^ {1,2}/, "");
    return line || lines.length === 1 ? STEP + line : line;
  });
  const middle = moved.join("\n");
  return {
    text: text.slice(0, from) + middle + text.slice(to),
    start: Math.max(from, start + moved[0].length - lines[0].length),
    end: Math.max(from, end + middle.length - (to - from)),
  };
}

/** A new line, as deep as the key before it, or deeper if that opens a block.
 * @param {Typing} typing @returns {Typing} */
export function broken({ text, start, end }) {
  const before = text.slice(lineStart(text, start), start);
  const [lead] = /^ *(?:- +(?=[\w"'-]+:(?: |$)))?/.exec(before) ?? [""];
  const opens = /^[^#]*:(?: +[|>][\d+-]*)? *(?: #.*)?$/.test(before);
  const gap = `\n${" ".repeat(lead.length)}${opens ? STEP : ""}`;
  const caret = start + gap.length;
  return { text: text.slice(0, start) + gap + text.slice(end), start: caret, end: caret };
}

/** @param {string} text @param {number} at */
function lineStart(text, at) {
  return at ? text.lastIndexOf("\n", at - 1) + 1 : 0;
}
