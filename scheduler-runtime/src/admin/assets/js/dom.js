// Building and updating the page. Text only ever becomes text nodes, so nothing that a job is called can be markup.

const EVENTS = ["click", "input", "change", "submit", "close"];

/** `h("a.link", {href}, "text")`. A missing or false attribute or child is left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) node[name] = value;
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) node.classList.add(...classes);
  node.append(...present(children));
  return node;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
}

/** Makes `parent` hold `children`, touching only what differs, so that focus, selection and scrolling survive. */
export function patch(parent, ...children) {
  const fresh = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const keys = new Set(fresh.map(keyOf));
  for (const old of [...parent.childNodes]) if (keyOf(old) && !keys.has(keyOf(old))) old.remove();
  fresh.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old || keyOf(old) !== keyOf(node)) parent.insertBefore(node, old ?? null);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else morph(old, node);
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
}

const keyOf = (node) => node.dataset?.key;

function morph(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    // The content security policy refuses the attribute, but not the property.
    if (name === "style") old.style.cssText = fresh.style.cssText;
    else old.setAttribute(name, value);
  }
  for (const event of EVENTS) old[`on${event}`] = fresh[`on${event}`];
  patch(old, [...fresh.childNodes]);
}
