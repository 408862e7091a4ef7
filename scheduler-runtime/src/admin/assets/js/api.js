// Calls to the API, at an address relative to the page.

/** A refusal, with the members of its problem document. */
export class Problem extends Error {
  constructor(problem) {
    super(problem.detail);
    Object.assign(this, problem);
  }
}

/** `path?name=value`, without the parameters that are empty. */
export function withQuery(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null && value !== ""));
  return query.size ? `${path}?${query}` : path;
}

export async function call(method, path, body, headers = {}) {
  const response = await fetch(`api/${path}`, {
    method,
    body: body === undefined ? undefined : JSON.stringify(body),
    headers: { "content-type": "application/json", "x-scheduler-dashboard": "1", ...headers },
  });
  // The page itself asks for the token again.
  if (response.status === 401 && response.headers.get("www-authenticate") === "Bearer") location.reload();
  const reply = await response.text();
  const json = response.headers.get("content-type")?.includes("json") ? JSON.parse(reply, keepLongNumbers) : null;
  if (!response.ok)
    throw new Problem(json ?? { status: response.status, detail: `the server answered ${response.status}` });
  return json;
}

/** A 64-bit id in job data must come back from an edit as it went in. */
export function keepLongNumbers(_, value, context) {
  const long = Number.isInteger(value) && !Number.isSafeInteger(value);
  return long && context?.source ? JSON.rawJSON(context.source) : value;
}

export const get = (path, parameters) => call("GET", withQuery(path, parameters));

/** The address of a job or a trigger. A key goes in the query, where browsers and proxies leave `/` and `..` alone. */
export function at(collection, key, action, parameters) {
  return withQuery([collection, "-", "-", action].filter(Boolean).join("/"), { key, ...parameters });
}
