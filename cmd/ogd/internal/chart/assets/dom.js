// Builds pages from nodes, never from markup, so a user's text stays text.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Makes an element. False and missing children are left out.
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 */
export function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * Returns an element that the page is known to have.
 * @param {string} id
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Shows text that a user chose. Control characters are spelt out, since they
 * would be invisible or would reorder their surroundings.
 * @param {string} text
 */
export function verbatim(text) {
  const spelt = text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return el("bdi", {}, spelt);
}

/**
 * Makes a table. The style sheet aligns the columns of each kind.
 * @param {string} kind
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(kind, headings, rows) {
  const head = el("tr", {}, ...headings.map((heading) => el("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => el("tr", {}, ...cells.map((cell) => el("td", {}, cell))));
  return el("table", { class: kind }, el("thead", {}, head), el("tbody", {}, ...body));
}

/**
 * Makes a row of figures, by label. Those with no value are left out.
 * @param {Record<string, Child>} values
 */
export function figures(values) {
  const items = Object.entries(values).map(([label, value]) => value && el("div", {}, el("dt", {}, label), el("dd", {}, value)));
  return el("dl", { class: "figures" }, ...items);
}

/**
 * Gives parent these children, changing only what differs, so that focus,
 * selection and scrolling survive a live update.
 * @param {Element} parent
 * @param {...Child} children
 */
export function render(parent, ...children) {
  patchChildren(parent, el("div", {}, ...children));
}

/**
 * @param {Node} current
 * @param {Node} wanted
 */
function patchChildren(current, wanted) {
  const nodes = [...wanted.childNodes];
  nodes.forEach((node, i) => {
    const old = current.childNodes[i];
    if (!old) current.appendChild(node);
    else if (!old.isEqualNode(node)) patch(old, node);
  });
  while (current.childNodes.length > nodes.length) current.lastChild?.remove();
}

/**
 * @param {ChildNode} current
 * @param {ChildNode} wanted
 */
function patch(current, wanted) {
  if (!(current instanceof Element && wanted instanceof Element && current.tagName === wanted.tagName)) {
    current.replaceWith(wanted);
    return;
  }
  for (const name of current.getAttributeNames()) if (!wanted.hasAttribute(name)) current.removeAttribute(name);
  for (const { name, value } of wanted.attributes) current.setAttribute(name, value);
  patchChildren(current, wanted);
}
