// Cut YAML into pieces to colour, a line at a time. The pieces of a line always add up to it.

/** @typedef {{ kind?: "key" | "string" | "literal" | "comment" | "template", text: string }} Token */

const LONGEST = 1000;
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'`;
const LEAD = /^\s*(?:-(?:\s+|$))*/;
const KEY = new RegExp(String.raw`^(?:${QUOTED}|[^\s"'#{[][^\s]*?)(?=:(?:\s|$))`);
const LITERAL = /^(?:true|false|null|~|-?\d+(?:\.\d+)?(?:ms|[smhd])?)$/;
const FLOW = new RegExp(String.raw`${QUOTED}|(?<=^|\s)#.*|\$\{[^}]*\}|[\w.~-]+|[^]`, "g");

/** It follows block scalars, in which nothing is a key or a comment.
 * @param {string[]} lines @returns {Token[][]} */
export function highlight(lines) {
  let blockDepth = Number.POSITIVE_INFINITY;
  return lines.map((line) => {
    const indent = line.search(/\S/);
    if (indent < 0 || indent > blockDepth) return templated(line, "string");
    const tokens = highlightLine(line);
    const opensBlock = tokens.some(({ kind, text }) => !kind && /^\s*[|>][\d+-]*\s*$/.test(text));
    const hasKey = tokens[1]?.kind === "key";
    blockDepth = opensBlock ? (hasKey ? tokens[0].text.length : indent) : Number.POSITIVE_INFINITY;
    return tokens;
  });
}

/** @param {string} line @returns {Token[]} */
export function highlightLine(line) {
  if (line.length > LONGEST) return [{ text: line }];
  const lead = LEAD.exec(line)?.[0] ?? "";
  const rest = line.slice(lead.length);
  const key = KEY.exec(rest)?.[0];
  if (!key) return [{ text: lead }, ...valueTokens(rest)];
  const value = valueTokens(rest.slice(key.length + 1));
  return [{ text: lead }, { kind: "key", text: key }, { text: ":" }, ...value];
}

/** @param {string} text @returns {Token[]} */
function valueTokens(text) {
  if (/^\s*["'[{]/.test(text)) return flowTokens(text);
  const [value] = text.split(/(?<=^|\s)#/, 1);
  const comment = text.slice(value.length);
  const tokens = templated(value, LITERAL.test(value.trim()) ? "literal" : undefined);
  return comment ? [...tokens, { kind: "comment", text: comment }] : tokens;
}

/** @param {string} line @returns {Token[]} */
function flowTokens(line) {
  /** @type {Token[]} */
  const tokens = [];
  for (const { 0: text, index } of line.matchAll(FLOW)) {
    const last = tokens.at(-1);
    if (/^#/.test(text) && text.length > 1) tokens.push({ kind: "comment", text });
    else if (line.startsWith(": ", index + text.length)) tokens.push({ kind: "key", text });
    else if (/^["'$]./.test(text)) tokens.push(...templated(text, "string"));
    else if (LITERAL.test(text)) tokens.push({ kind: "literal", text });
    else if (last && !last.kind) last.text += text;
    else tokens.push({ text });
  }
  return tokens;
}

/** @param {string} value @param {Token["kind"]} kind @returns {Token[]} */
function templated(value, kind) {
  if (value.length > LONGEST) return [{ kind, text: value }];
  return value
    .split(/(\$\{[^}]*\})/)
    .map((text, index) => /** @type {Token} */ ({ kind: index % 2 ? "template" : kind, text }))
    .filter(({ text }) => text);
}
