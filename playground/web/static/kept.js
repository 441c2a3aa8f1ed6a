// What survives a reload. It is kept per tab, so that each tab can be another person.

const parts = {};
const before = read();

function read() {
  try {
    return JSON.parse(sessionStorage.getItem("wipeboard")) ?? {};
  } catch {
    return {}; // the browser allows no storage
  }
}

/** Gives what the part held before the reload, if anything. `current` is asked for it when the page goes. */
export function keep(name, current) {
  parts[name] = current;
  return before[name];
}

function save() {
  const now = Object.entries(parts).map(([name, current]) => [name, current()]);
  try {
    sessionStorage.setItem("wipeboard", JSON.stringify(Object.fromEntries(now)));
  } catch {
    // The next load then starts afresh.
  }
}

export function startOver() {
  for (const name in parts) delete parts[name];
  location.reload();
}

addEventListener("pagehide", save);
document.addEventListener("visibilitychange", save); // a hidden tab may be discarded without a further event
