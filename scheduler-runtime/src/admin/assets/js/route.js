// Which page is shown, and with what filters, is all in the address's fragment.

import { withQuery } from "./api.js";

export function current() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  return { page: path || "overview", parameters: Object.fromEntries(new URLSearchParams(query)) };
}

export const link = (page, parameters) => withQuery(`#/${page}`, parameters);

export const jobLink = (key) => link("job", { key });

/** The address of this page with some parameters changed. */
export function varied(changes) {
  const { page, parameters } = current();
  return link(page, { ...parameters, ...changes });
}

/** Changes filters without filling the browser's history. It goes back to the first page of a list. */
export const filter = (changes) => location.replace(varied({ after: null, ...changes }));
