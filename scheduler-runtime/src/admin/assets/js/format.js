// Times, durations and numbers as people read them.

let skew = 0;

/** Relative times go by the store's clock, not by the browser's. */
export function setClock(time) {
  skew = Date.parse(time) - Date.now();
}

export const now = () => Date.now() + skew;

export function duration(millis) {
  if (millis < 1000) return `${Math.round(millis)} ms`;
  if (millis < 9950) return `${(millis / 1000).toFixed(1)} s`;
  return span(millis);
}

function span(millis) {
  const seconds = Math.round(millis / 1000);
  const two = (large, unit, small, next) =>
    small && large < 10 ? `${large} ${unit} ${small} ${next}` : `${large} ${unit}`;
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return two(Math.floor(seconds / 60), "min", seconds % 60, "s");
  if (seconds < 86400) return two(Math.floor(seconds / 3600), "h", Math.floor(seconds / 60) % 60, "min");
  return two(Math.floor(seconds / 86400), "d", Math.floor(seconds / 3600) % 24, "h");
}

export function relative(time) {
  const ahead = new Date(time) - now();
  const distance = Math.abs(ahead);
  if (distance < 1000) return "now";
  const text = span(distance < 60_000 ? distance : Math.round(distance / 60_000) * 60_000);
  return ahead > 0 ? `in ${text}` : `${text} ago`;
}

const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const BRIEF = { ...CLOCK, second: "2-digit", day: "numeric", month: "short" };
const FULL = { ...BRIEF, weekday: "short", year: "numeric", timeZoneName: "short" };

function formatter(options) {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (time) => format.format(new Date(time));
}

export const clock = formatter(CLOCK);
export const brief = formatter(BRIEF);
const fullHere = formatter(FULL);

/** The whole date and time, in `timeZone` if the browser knows it, else in the browser's own. */
export function full(time, timeZone) {
  try {
    if (timeZone) return new Date(time).toLocaleString(undefined, { ...FULL, timeZone });
  } catch {
    // The text names whichever zone it is in.
  }
  return fullHere(time);
}

export const number = (value) => value.toLocaleString();

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** `timedOut` as `Timed out`. */
export const words = (name) => sentence(name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`));

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const took = (run) => (run.started ? Date.parse(run.ended) - Date.parse(run.started) : null);
