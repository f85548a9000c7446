// Calls to the server. Each ends within a time limit, with an answer or with a Failure that a person can read.

const PATIENCE_SECONDS = 8;
const CSRF = "allowit-csrf";

export const signIn = {
  exists: () => localStorage.getItem(CSRF) !== null,
  keep: (csrf) => localStorage.setItem(CSRF, csrf),
  /** The cookie counts for nothing without this, so forgetting it signs out whatever the server hears. */
  forget: () => localStorage.removeItem(CSRF),
};

export class Failure extends Error {
  /** `code` is the API's own word for a refusal. With none, allowit's answer never came, so the outcome is unknown. */
  constructor(message, code = null) {
    super(message);
    this.code = code;
  }

  get mayPass() {
    return [null, "too_fast", "too_slow", "failed"].includes(this.code);
  }

  get endsSignIn() {
    return this.code === "unauthenticated";
  }
}

async function exchange(path, options) {
  try {
    const answer = await fetch(`api/v1/${path}`, { ...options, signal: AbortSignal.timeout(PATIENCE_SECONDS * 1000) });
    return { status: answer.status, text: await answer.text() };
  } catch (error) {
    const isSlow = ["TimeoutError", "AbortError"].includes(error.name);
    throw new Failure(isSlow ? `The server did not answer within ${PATIENCE_SECONDS} seconds.` : "The server cannot be reached.");
  }
}

function parsed(text) {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

/** `needs` is a key that the answer must have: a proxy may well answer 200 with a page of its own. */
export async function api(path, needs, { body, token } = {}) {
  if (token && !/^[!-~]+$/.test(token)) throw new Failure("That is not a token.", "malformed");
  const credential = token ? { authorization: `Bearer ${token}` } : { "x-csrf-token": localStorage.getItem(CSRF) };
  const post = body && { method: "POST", body: JSON.stringify(body) };
  const { status, text } = await exchange(path, { ...post, headers: { ...credential, "content-type": "application/json" } });
  const answer = parsed(text);
  if (needs ? status === 200 && answer[needs] !== undefined : status === 204) return answer;
  const { error, message } = answer;
  if (typeof error === "string" && typeof message === "string" && message) {
    throw new Failure(`${message[0].toUpperCase()}${message.slice(1)}.`, error);
  }
  throw new Failure(`Something in front of the server answered in its place (HTTP ${status}).`);
}

export const page = (query, cursor) =>
  api(`consents?${new URLSearchParams(cursor ? { ...query, cursor } : query)}`, "consents");
