// Looks again when the server says that something changed: one look at a time, and never from a hidden tab.

/** After a look, the page rests this many times as long as the look took, so a slow store is asked less often. */
const REST_FACTOR = 10;
const LONGEST_REST = 15_000;
const RECONNECT = 3000;

let look = async () => {};
let looking = false;
let wanted = false;
let rested = 0;
let timer;
let source;

/** Looks now, as after something that the operator did. */
export async function refresh() {
  clearTimeout(timer);
  timer = undefined;
  wanted = true;
  if (looking) return;
  looking = true;
  while (wanted) {
    wanted = false;
    const began = performance.now();
    await look();
    rested = performance.now() + Math.min((performance.now() - began) * REST_FACTOR, LONGEST_REST);
  }
  looking = false;
}

function refreshSoon() {
  if (!looking) timer ??= setTimeout(refresh, rested - performance.now());
}

function show(state) {
  const indicator = document.getElementById("live");
  indicator.textContent = indicator.dataset.state = state;
}

function connect() {
  source?.close();
  if (document.hidden) return;
  source = new EventSource("api/changes");
  source.onopen = () => show("Live");
  source.addEventListener("changed", refreshSoon);
  source.onerror = () => {
    show("Offline");
    source.close();
    setTimeout(() => refresh().then(connect), RECONNECT);
  };
}

export function follow(callback) {
  look = callback;
  document.addEventListener("visibilitychange", () => {
    connect();
    if (!document.hidden) refresh();
  });
  connect();
}
