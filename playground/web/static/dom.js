// Elements are only ever built, never parsed from text.

export const $ = (selector, within = document) => within.querySelector(selector);

/** h("button.primary", {onclick}, "Text"). Null and false attributes and children are left out. */
export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const ICONS = {
  attach: "M20 11.5l-8 8a5 5 0 0 1-7-7l8.5-8.5a3.3 3.3 0 0 1 4.7 4.7L10 17a1.7 1.7 0 0 1-2.4-2.4L15 7",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  eye: "M2 12s4-7 10-7 10 7 10 7-4 7-10 7S2 12 2 12zM12 9a3 3 0 1 0 0 6 3 3 0 0 0 0-6z",
  file: "M6 3h8l5 5v13H6zM14 3v5h5",
  hash: "M5 9h15M4 15h15M10.5 4l-2 16M15.5 4l-2 16",
  home: "M4 11l8-7 8 7v9h-5v-6H9v6H4z",
  more: "M12 4a1 1 0 1 0 0 2 1 1 0 0 0 0-2zM12 11a1 1 0 1 0 0 2 1 1 0 0 0 0-2zM12 18a1 1 0 1 0 0 2 1 1 0 0 0 0-2z",
  negative: "M17 14V4h4v10zM17 14l-4 7a2.5 2.5 0 0 1-2.5-3l.5-3H5a2 2 0 0 1-2-2.4l1.4-7A2 2 0 0 1 6.4 4H17",
  positive: "M7 10v10H3V10zM7 10l4-7a2.5 2.5 0 0 1 2.5 3L13 9h6a2 2 0 0 1 2 2.4l-1.4 7a2 2 0 0 1-2 1.6H7",
  send: "M12 19V5M6 11l6-6 6 6",
  talk: "M4 5h16v11H10l-6 4z",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export const iconButton = (name, label, onclick, more = {}) =>
  h("button.icon", { type: "button", "aria-label": label, title: label, onclick, ...more }, icon(name));

const drawn = new WeakMap();
const controlsIn = (element) => [...element.querySelectorAll("a, button, input, select, textarea")];

/** Refills an element if its data has changed, and leaves the keyboard's focus where it was. True if it did. */
export function redraw(element, data, draw) {
  const signature = JSON.stringify(data);
  if (drawn.get(element) === signature) return false;
  drawn.set(element, signature);
  const focused = controlsIn(element).indexOf(document.activeElement);
  fill(element, draw());
  if (focused >= 0) (controlsIn(element)[focused] ?? controlsIn(element).at(-1))?.focus({ preventScroll: true });
  return true;
}

export const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

export function size(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} KB` : `${Number((bytes / 2 ** 20).toFixed(1))} MB`;
}

export const clock = (seconds, timeStyle = "short") => new Date(seconds * 1000).toLocaleTimeString([], { timeStyle });
