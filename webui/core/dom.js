// Describe elements with `h`, and bring the page in line with a description.
//
// Text only ever becomes a text node or an attribute, so no value can turn into markup. Elements
// are kept from one drawing to the next, and with them focus, selection and scroll position.

/** @typedef {Record<string, any>} Props */
/** @typedef {{ readonly length: number, readonly [index: number]: Content }} List */
/** @typedef {Sketch | List | string | number | bigint | boolean | null | undefined} Content */
/** @typedef {{ node: Element | Text, sketch: Sketch | string, inside: Drawing }} Drawn */
/** @typedef {Map<string, Drawn>} Drawing */

const SVG = "http://www.w3.org/2000/svg";
const HTML = "http://www.w3.org/1999/xhtml";

export class Sketch {
  /** @param {string} tag @param {Props} props @param {Content[]} children */
  constructor(tag, props, children) {
    this.tag = tag;
    this.props = props;
    this.children = children;
  }
}

/**
 * `h("a.button.quiet", { href }, "Open")`. Among the props, `onclick` is a listener, `.value` a
 * property, `class` text or `{ name: isOn }`, `style` an object, and `key` the element's identity
 * in a list. The rest are attributes.
 * @param {string} selector
 * @param {Props | null} [props]
 * @param {...Content} children
 */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  const more = props?.class ?? {};
  classes.push(...(typeof more === "string" ? [more] : Object.keys(more).filter((k) => more[k])));
  return new Sketch(tag, { ...props, class: classes.join(" ") || null }, children);
}

/**
 * @param {Element} parent
 * @param {Content} content
 * @param {Drawing} [before] what the last call for this parent returned
 * @returns {Drawing}
 */
export function draw(parent, content, before = new Map()) {
  /** @type {Drawing} */
  const after = new Map();
  collect(content, "", (place, sketch) => {
    const key = after.has(place) ? `${place}/${after.size}` : place;
    after.set(key, redraw(parent, sketch, before.get(key)));
  });
  for (const [key, { node }] of before) if (after.get(key)?.node !== node) node.remove();
  if (after.size) arrange(parent, after);
  return after;
}

/**
 * A child is known by its key or its position, so one that comes and goes shifts no other.
 * @param {Content} content
 * @param {string} place
 * @param {(place: string, sketch: Sketch | string) => void} take
 */
function collect(content, place, take) {
  if (Array.isArray(content)) {
    content.forEach((child, index) => {
      const key = child instanceof Sketch ? child.props.key : undefined;
      collect(child, key === undefined ? `${place}/${index}` : `${place}#${key}`, take);
    });
  } else if (content instanceof Sketch) {
    take(place, content);
  } else if (content != null && typeof content !== "boolean") {
    take(place, String(content));
  }
}

/** @param {Element} parent @param {Sketch | string} sketch @param {Drawn} [old] @returns {Drawn} */
function redraw(parent, sketch, old) {
  if (old?.sketch === sketch) return old;
  if (typeof sketch === "string") {
    const node = old?.node instanceof Text ? old.node : new Text();
    node.data = sketch;
    return { node, sketch, inside: new Map() };
  }
  const was = old?.sketch instanceof Sketch ? old.sketch : undefined;
  const kept = was?.tag === sketch.tag && was.props.key === sketch.props.key ? old : undefined;
  const element = kept?.node instanceof Element ? kept.node : create(parent, sketch.tag);
  // Children first: a select takes its value only once it has the option.
  const inside = draw(element, sketch.children, kept?.inside);
  const previous = kept && was ? was.props : {};
  for (const name of Object.keys({ ...previous, ...sketch.props })) {
    if (sketch.props[name] !== previous[name])
      set(element, name, sketch.props[name], previous[name]);
  }
  return { node: element, sketch, inside };
}

/** @param {Element} parent @param {string} tag */
function create(parent, tag) {
  const isInSvg = parent.namespaceURI === SVG && parent.localName !== "foreignObject";
  return document.createElementNS(tag === "svg" || isInSvg ? SVG : HTML, tag);
}

/** @param {any} element @param {string} name @param {any} value @param {any} old */
function set(element, name, value, old) {
  if (name === "key") return;
  if (name.startsWith(".")) {
    if (element[name.slice(1)] !== value) element[name.slice(1)] = value;
    element.update?.();
  } else if (name.startsWith("on")) {
    if (old) element.removeEventListener(name.slice(2), old);
    if (value) element.addEventListener(name.slice(2), value);
  } else if (name === "style") {
    for (const key of Object.keys({ ...old, ...value })) {
      element.style.setProperty(key, value?.[key] ?? null);
    }
  } else if (value == null || (value === false && !name.startsWith("aria-"))) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : value);
  }
}

/** Moving an element drops its focus, so the one that has it stays and the others go around it.
 * @param {Element} parent @param {Drawing} drawing */
function arrange(parent, drawing) {
  let next = parent.firstChild;
  for (const { node } of drawing.values()) {
    if (node === next || (node.parentNode === parent && node.contains(document.activeElement))) {
      next = node.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
  }
}
