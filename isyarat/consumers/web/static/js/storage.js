// What a browser keeps: tokens and preferences, and never anything that a visitor spelled.

/** A browser may forbid storage, and then the page remembers only while it is open. */
function store(name) {
  const held = new Map();
  return {
    get(key) {
      try {
        return JSON.parse(window[name].getItem(`isyarat.${key}`));
      } catch {
        return held.get(key) ?? null;
      }
    },
    set(key, value) {
      try {
        window[name].setItem(`isyarat.${key}`, JSON.stringify(value));
      } catch {
        held.set(key, value);
      }
    },
  };
}

export const kept = store("localStorage");
const tab = store("sessionStorage");

export const isToken = (text) => /^[a-z]+\.[\w.-]+$/.test(text);

/** The token of a link is moved out of the address bar. One that reads every camera lasts only as long as its tab. */
export function takeToken(purpose) {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given !== null) history.replaceState(null, "", location.pathname + location.search);
  if (given && isToken(given)) {
    tab.set(purpose, given);
    if (!/^(operator|reader)\./.test(given)) kept.set(purpose, given);
  }
  addEventListener("hashchange", () => location.hash.includes("token=") && location.reload());
  return tab.get(purpose) ?? kept.get(purpose);
}
