// Building the page. Text goes in as text nodes alone, so nothing from outside can become markup.

export const $ = (id) => document.getElementById(id);

/** `el("a.chip.positive", {href}, "BBCA")`. Attributes and children that are null or false are left out. */
export function el(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on")) node[key] = value;
    else if (key === "style") Object.assign(node.style, value);
    else if (value != null && value !== false) node.setAttribute(key, value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ""));
  return node;
}

/** Make these the children while leaving alone those that already are, so that focus and typing survive. */
export function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  nodes.forEach((node, place) => {
    if (parent.children[place] !== node) parent.insertBefore(node, parent.children[place] ?? null);
  });
}

/** Like `fill`, but a child that would look the same is kept, so that a click on it is not lost to an update. */
export function refresh(parent, nodes) {
  const old = [...parent.children];
  arrange(
    parent,
    nodes.filter(Boolean).map((node) => old.find((child) => child.isEqualNode(node)) ?? node),
  );
}

/** Writing the same text again would have a screen reader say it again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Runs soon after it is called, and at most once in `ms`. */
export function throttled(action, ms) {
  let timer = null;
  let last = -Infinity;
  return () => {
    timer ??= setTimeout(
      () => {
        [timer, last] = [null, performance.now()];
        action();
      },
      Math.max(0, last + ms - performance.now()),
    );
  };
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** A row of buttons of which one is pressed. `options` are pairs of a value and its text. */
export function segments(options, chosen, onChoose) {
  const buttons = options.map(([value, text]) => {
    const onclick = () => {
      for (const other of buttons) other.ariaPressed = other === button;
      onChoose(value);
    };
    const button = el("button", { type: "button", "aria-pressed": String(value === chosen), onclick }, text);
    return button;
  });
  return el("div.segments", { role: "group" }, buttons);
}

const ICONS = {
  search: "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.5 15.5l5 5",
  star: "M12 3l2.8 5.8l6.2.9l-4.5 4.4l1.1 6.3L12 17.4l-5.6 3l1.1-6.3L3 9.7l6.2-.9z",
  pause: "M9 6v12M15 6v12",
  close: "M7 7l10 10M17 7L7 17",
  delete: "M9 5h11a1 1 0 0 1 1 1v12a1 1 0 0 1-1 1H9l-6.5-7zM12 9.5l5 5M17 9.5l-5 5",
  clear: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  speak: "M4 9.5v5h3.5L12 19V5L7.5 9.5zM15.5 9a4.5 4.5 0 0 1 0 6M18.5 6a8.5 8.5 0 0 1 0 12",
  hand: "M8 14V5.5a1.5 1.5 0 0 1 3 0V11V3.5a1.5 1.5 0 0 1 3 0V11V5a1.5 1.5 0 0 1 3 0v6.5V8a1.5 1.5 0 0 1 3 0v7a7 7 0 0 1-7 7c-3 0-4.5-1.2-6-3.5l-3.2-5a1.5 1.5 0 0 1 2.4-1.8z",
  wait: "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M12 7v5l3 2",
  warning: "M12 3.5l9.5 16.5h-19zM12 10v4.5M12 17.2v.1",
};

export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(svg.namespaceURI, "path")).setAttribute("d", ICONS[name]);
  return svg;
}
