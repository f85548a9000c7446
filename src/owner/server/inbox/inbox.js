// Signing in, and keeping the list of requests current.

import { Card, isOpen } from "./card.js";

const POLL_MILLISECONDS = 4000;
const CSRF = "allowit-csrf";
const LISTS = {
  open: { heading: "Open requests", empty: "Nothing is waiting for you." },
  closed: { heading: "History", empty: "No request has closed yet." },
};

const part = (id) => document.getElementById(id);

/** What is on the page. Each navigation makes a new one, so a late answer to an old one is dropped. */
let view = null;

async function api(path, { body, token } = {}) {
  const headers = token ? { authorization: `Bearer ${token}` } : { "x-csrf-token": localStorage.getItem(CSRF) };
  const post = body && { method: "POST", body: JSON.stringify(body) };
  const answer = await fetch(`api/v1/${path}`, { ...post, headers: { ...headers, "content-type": "application/json" } })
    .catch(() => Promise.reject(new Error("The server cannot be reached.")));
  if (answer.status === 204) return null;
  if (answer.ok) return answer.json();
  if (answer.status === 401) signedOut();
  const { message } = await answer.json().catch(() => ({ message: `the server answered ${answer.status}` }));
  throw new Error(`${message[0].toUpperCase()}${message.slice(1)}.`);
}

/** Makes a handler whose failure shows at the top of the page. */
const reporting = (work) => (event) =>
  work(event).then(() => "", (error) => error.message).then((text) => (part("trouble").textContent = text));

function signedOut() {
  view = null;
  localStorage.removeItem(CSRF);
  part("cards").replaceChildren();
  document.body.dataset.state = "signed-out";
  document.title = "allowit";
  part("token").focus();
}

function add(consents, place = "append") {
  const decide = (id, body) => api(`consents/${id}/decision`, { body }).finally(reporting(poll));
  const cards = consents.filter(({ id }) => !view.cards.has(id)).map((consent) => new Card(consent, decide));
  cards.forEach((card) => view.cards.set(card.consent.id, card));
  part("cards")[place](...cards.map((card) => card.node));
  part("empty").hidden = view.cards.size > 0;
}

async function loadPage() {
  const asked = view;
  const { consents, next } = asked.id
    ? { consents: [await api(`consents/${asked.id}`)] }
    : await api(`consents?status=${asked.list}${asked.next ? `&cursor=${asked.next}` : ""}`);
  if (view !== asked) return;
  Object.assign(view, { next, isLoaded: true });
  add(consents);
  part("more").hidden = !next;
}

async function navigate() {
  if (!localStorage.getItem(CSRF)) return signedOut();
  const id = location.hash.match(/^#([0-9a-f]{8})$/)?.[1];
  const list = id ? null : location.hash === "#history" ? "closed" : "open";
  view = { id, list, cards: new Map(), fresh: [] };
  part("cards").replaceChildren();
  ["empty", "more", "fresh"].forEach((name) => (part(name).hidden = true));
  Object.keys(LISTS).forEach((name) => (part(`${name}-tab`).ariaCurrent = name === list ? "page" : null));
  part("heading").textContent = LISTS[list]?.heading ?? `Request ${id}`;
  part("empty").textContent = LISTS[list]?.empty ?? "";
  part("owner").textContent = (await api("whoami")).name;
  document.body.dataset.state = "signed-in";
  await loadPage();
  await poll();
}

/** New requests wait behind a button: a card that moved under the pointer could be granted in another's place. */
async function poll() {
  const asked = view;
  if (!asked) return;
  if (!asked.isLoaded) return navigate();
  const { consents, next } = await api("consents");
  if (view !== asked) return;
  const pending = consents.filter(({ status }) => status === "pending").length;
  Object.assign(part("count"), { textContent: `${pending}${next ? "+" : ""}`, hidden: !pending });
  document.title = pending ? `(${part("count").textContent}) allowit` : "allowit";

  asked.fresh = asked.list === "open" ? consents.filter(({ id }) => !asked.cards.has(id)) : [];
  if (asked.cards.size === 0) add(asked.fresh.splice(0));
  Object.assign(part("fresh"), { textContent: `Show ${asked.fresh.length} new`, hidden: !asked.fresh.length });

  for (const [id, card] of asked.cards) {
    const listed = consents.find((consent) => consent.id === id);
    // With more pages, a request that is not on the first may well be open still.
    const hasClosed = !listed && isOpen(card.consent) && (!next || asked.id);
    card.show(hasClosed ? await api(`consents/${id}`) : (listed ?? card.consent));
  }
}

part("sign-in").addEventListener("submit", reporting(async (event) => {
  event.preventDefault();
  const { csrf } = await api("sign-in", { body: {}, token: part("token").value.trim() });
  part("token").value = "";
  localStorage.setItem(CSRF, csrf);
  await navigate();
}));
part("sign-out").addEventListener("click", reporting(() => api("sign-out", { body: {} }).then(signedOut)));
part("more").addEventListener("click", reporting(loadPage));
part("fresh").addEventListener("click", () => {
  add(view.fresh.splice(0), "prepend");
  part("fresh").hidden = true;
});
addEventListener("hashchange", reporting(navigate));
setInterval(() => view && reporting(poll)(), POLL_MILLISECONDS);
reporting(navigate)();
