// Puts the current page on the screen and keeps it up to date.

import { Problem, get } from "./api.js";
import { h, patch } from "./dom.js";
import { relative, sentence, setClock } from "./format.js";
import { listenForKeys } from "./keys.js";
import { follow, refresh } from "./live.js";
import config from "./pages/config.js";
import job from "./pages/job.js";
import jobs from "./pages/jobs.js";
import overview from "./pages/overview.js";
import runs from "./pages/runs.js";
import { alerts } from "./parts/alerts.js";
import { empty } from "./parts/widgets.js";
import { current } from "./route.js";

const PAGES = new Map(Object.entries({ overview, jobs, job, runs, config }));
const main = document.getElementById("page");
let shown;

async function look() {
  const address = location.hash;
  const { page, parameters } = current();
  const identity = `${page} ${parameters.key ?? ""}`;
  let state;
  try {
    state = await get("overview");
    showFrame(state, page);
    const content = await (PAGES.get(page) ?? overview)(parameters, state);
    if (address === location.hash) show(identity, content, state);
  } catch (error) {
    if (!(error instanceof Problem)) console.warn(error);
    // While the server or its store is away, what was last seen is worth more than an empty page.
    if (address !== location.hash || (identity === shown && !(error.status < 500))) return;
    const why = error instanceof Problem ? sentence(error.message) : "The scheduler does not answer";
    show(identity, [h("h1", error.title ?? "Offline"), h("section.card", empty(`${why}.`))], state);
  }
}

function showFrame(state, page) {
  setClock(state.now);
  document.getElementById("name").textContent = sentence(state.instanceName);
  document.getElementById("sign-out").hidden = !state.usesToken;
  patch(document.getElementById("alerts"), alerts(state));
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = link.dataset.page === (page === "job" ? "jobs" : page) ? "page" : null;
  }
}

function show(identity, content, state) {
  const moved = identity !== shown;
  if (moved) main.replaceChildren();
  patch(main, content);
  document.title = `${main.querySelector("h1")?.textContent} · ${sentence(state?.instanceName ?? "scheduler")}`;
  if (moved && shown) {
    scrollTo(0, 0);
    (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  }
  shown = identity;
}

setInterval(() => {
  for (const time of document.querySelectorAll("time.relative")) patch(time, relative(time.dateTime));
}, 1000);

document.getElementById("skip").onclick = () => main.focus();
addEventListener("hashchange", refresh);
listenForKeys();
follow(look);
refresh();
