// Signing in and out, choosing what to list, and the news and errors that stay in view.

import { api, page, signIn } from "./api.js";
import { List } from "./list.js";

const POLL_MILLISECONDS = 3000;
const TYPING_MILLISECONDS = 300;
const SIGN_IN_ENDED = "our sign-in has expired, or its token was revoked.";

const part = (id) => document.getElementById(id);
const trouble = (text) => (part("trouble").textContent = text);

/** What is on the page. Each navigation makes a new one, so a late answer to an old one is dropped. */
let list = null;

function replaceList(next) {
  if (list) list.isGone = true;
  list = next;
  part("place").replaceChildren(next?.node ?? "");
  for (const name of ["empty", "more", "fresh"]) part(name).hidden = true;
}

function signedOut(why) {
  replaceList(null);
  signIn.forget();
  trouble(why);
  document.body.dataset.state = "signed-out";
  document.title = "allowit";
  part("token").focus();
}

/** Does some work for the list on the page, and shows its failure, or else that all is well again. */
async function attend(work) {
  const asked = list;
  if (!asked) return;
  try {
    await work(asked);
    if (!asked.isGone) trouble("");
  } catch (error) {
    if (asked.isGone) return;
    if (error.endsSignIn) signedOut(`Y${SIGN_IN_ENDED}`);
    else trouble(error.mayPass ? `${error.message} This page may be out of date.` : error.message);
  }
}

async function decide(id, body) {
  try {
    return await api(`consents/${id}/decision`, "id", { body });
  } catch (error) {
    if (error.endsSignIn) signedOut(`Nothing was saved: y${SIGN_IN_ENDED} Sign in, and decide request ${id} again.`);
    else if (!error.mayPass) attend(poll);
    throw error;
  }
}

function chosen() {
  const id = location.hash.match(/^#([0-9a-f]{8})$/)?.[1];
  if (id) return { id, heading: `Request ${id}` };
  if (location.hash !== "#history") {
    return { tab: "open", query: { status: "open" }, heading: "Open requests", empty: "Nothing is waiting for you." };
  }
  const query = { status: part("outcome").value, search: part("search").value.trim() };
  const empty = query.search || query.status !== "closed" ? "No request matches." : "No request has closed yet.";
  return { tab: "closed", query, heading: "History", empty };
}

async function navigate() {
  if (!signIn.exists()) return signedOut("");
  const { tab, heading, empty = "", ...which } = chosen();
  replaceList(new List(which, decide));
  for (const name of ["open", "closed"]) part(`${name}-tab`).ariaCurrent = name === tab ? "page" : null;
  part("filter").hidden = tab !== "closed";
  part("heading").textContent = heading;
  part("empty").textContent = empty;
  scrollTo(0, 0);
  await attend(poll);
}

async function poll(asked) {
  if (!asked.isLoaded) {
    const { name } = await api("whoami", "name");
    if (asked.isGone) return;
    part("owner").textContent = name;
    document.body.dataset.state = "signed-in";
    await asked.loadMore();
  }
  const { consents, next } = await page({ status: "open" });
  await asked.update(consents);
  if (asked.isGone) return;
  const pending = consents.filter(({ status }) => status === "pending").length;
  Object.assign(part("count"), { textContent: `${pending}${next ? "+" : ""}`, hidden: !pending });
  document.title = pending ? `(${part("count").textContent}) allowit` : "allowit";

  if (asked.isOfOpenRequests && asked.cards.size === 0) {
    asked.add(consents);
    asked.next = next;
  }
  const fresh = asked.isOfOpenRequests ? consents.filter(({ id }) => !asked.cards.has(id)).length : 0;
  const news = fresh ? `Show ${fresh} new` : asked.closed.length ? `Clear ${asked.closed.length} closed` : "";
  Object.assign(part("fresh"), { textContent: news, hidden: !news });
  part("empty").hidden = asked.cards.size > 0;
  part("more").hidden = !asked.next;
}

async function keepPolling() {
  await attend(poll);
  setTimeout(keepPolling, POLL_MILLISECONDS);
}

part("sign-in").addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    signIn.keep((await api("sign-in", "csrf", { body: {}, token: part("token").value.trim() })).csrf);
  } catch (error) {
    return trouble(error.message);
  }
  part("token").value = "";
  await navigate();
});
part("sign-out").addEventListener("click", () => {
  const told = api("sign-out", null, { body: {} });
  signedOut("");
  told.catch((error) => {
    if (!error.endsSignIn && !list) trouble(`This browser is signed out, but the server was not told. ${error.message}`);
  });
});
part("more").addEventListener("click", () => attend((asked) => asked.loadMore().then(() => poll(asked))));
part("fresh").addEventListener("click", navigate);

let typing;
part("outcome").addEventListener("change", navigate);
part("search").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(navigate, TYPING_MILLISECONDS);
});
part("filter").addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", () => attend(poll));
navigate().then(() => setTimeout(keepPolling, POLL_MILLISECONDS));
