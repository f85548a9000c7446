// One request on the page. Whatever an agent wrote is added only as text nodes.

const UNSEEN = /((?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/u;
const UNSEEN_IN_A_LINE = /([\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/u;
const MOST_TARGETS_UNSCROLLED = 12;
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];
const STATUS_NAMES = { approved: "granted", spent: "used" };
const NOT_HELD = { pending: "Agent is not holding: it has to retry", approved: "Waiting for the agent to use it" };
const READ_MILLISECONDS = 4000;
const CUT_SHORT = "The end of this command was not sent, so it cannot be granted. Upgrade allowit on that machine.";

/** The reasons that have been typed and not sent, by request. They outlive their cards. */
const drafts = new Map();

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** The text, with each character that could hide or reorder its neighbours spelt out. */
function visible(text, unseen = UNSEEN_IN_A_LINE) {
  const spelt = (character) => element("mark", "", `\\u{${character.codePointAt(0).toString(16)}}`);
  const nodes = document.createDocumentFragment();
  text.split(unseen).forEach((part, index) => nodes.append(index % 2 ? spelt(part) : part));
  return nodes;
}

function relative(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  const [unit, length] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? UNITS.at(-1);
  return new Intl.RelativeTimeFormat("en").format(Math.round(seconds / length), unit);
}

const absolute = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
const statusName = (status) => STATUS_NAMES[status] ?? status;
const link = (id) => Object.assign(element("a", "", id), { href: `#${id}` });
const byWhom = ({ by, at, reason }) => [` by ${by}, ${absolute(at)}`, reason ? element("q", "", visible(reason)) : ""];

export const isOpen = ({ status }) => status === "pending" || status === "approved";

export class Card {
  node = document.getElementById("card").content.firstElementChild.cloneNode(true);

  /** `decide` sends a decision, and gives back the request as it then stands. */
  constructor(consent, decide) {
    const { id, connection, harness, sessionId, action, resource, reasons, targets, effects, directories, cutShort } = consent;
    this.node.dataset.id = id;
    this.part(".connection").append(connection);
    this.part(".harness").append(visible(harness));
    this.part(".session").append(`session ${sessionId.slice(0, 6)}`);
    this.part(".session").style.setProperty("--hue", parseInt(sessionId.slice(0, 6), 16) % 360);
    this.part(".cut-short").append(cutShort ? CUT_SHORT : "");
    this.part(".action").append(visible(action, UNSEEN));
    this.part(".resource").append(visible(resource));
    Object.assign(this.part(".id"), { href: `#${id}`, textContent: id });
    for (const { rule, text } of new Map(reasons.map((reason) => [reason.rule + reason.text, reason])).values()) {
      this.part(".reasons").append(element("li", "", visible(text), " ", element("code", "", visible(rule))));
    }
    this.part(".size").append(`${targets.length.toLocaleString("en")} target${targets.length === 1 ? "" : "s"}`);
    if (targets.length > MOST_TARGETS_UNSCROLLED) {
      Object.assign(this.part(".targets"), { className: "targets long", tabIndex: 0 });
      this.part(".size").append(": scroll to see them all");
    }
    targets.forEach((target, index) => {
      const { verb, origin } = effects[index];
      const from = origin ? element("small", "", "from ", visible(origin), ", not from the command") : "";
      const subject = element("span", "", element("code", "", visible(target)), from);
      this.part(".targets").append(element("li", "", element("b", "", visible(verb)), subject));
    });
    if (directories.length) {
      const warning = "These files keep changing, so a grant covers whatever is by then in: ";
      this.part(".directories").append(warning, visible(directories.join(", ")));
    }
    for (const button of this.node.querySelectorAll(".decide button")) {
      button.addEventListener("click", () => this.submit(button.value, decide));
    }
    this.part(".reason").value = drafts.get(id) ?? "";
    this.part(".reason").addEventListener("input", () => this.keepDraft());
    this.show(consent);
  }

  part(selector) {
    return this.node.querySelector(selector);
  }

  get draft() {
    return this.part(".reason").value;
  }

  /** A closed card stays for long enough to be read, and for as long as it holds a reason that was being typed. */
  get mayLeave() {
    return !isOpen(this.consent) && !this.draft && Date.now() - this.changedAt > READ_MILLISECONDS;
  }

  keepDraft() {
    const { id, replacedBy } = this.consent;
    drafts.set(id, this.draft);
    if (replacedBy && this.draft) drafts.set(replacedBy, this.draft);
  }

  /** Shows what the server has just said, which also ends any trouble in reaching it. */
  refresh(consent) {
    const isStale = consent.decisions.length < this.consent.decisions.length || (isOpen(consent) && !isOpen(this.consent));
    if (!isStale) this.change(consent);
    if (this.failure?.mayPass && Date.now() - this.failedAt > READ_MILLISECONDS) this.complain(null);
  }

  /** The card keeps its height, and its details give way to the decision, so that no button moves. */
  change(consent) {
    if (consent.status !== this.consent.status) {
      if (this.node.isConnected) this.node.style.height = `${this.node.getBoundingClientRect().height}px`;
      this.changedAt = Date.now();
    }
    this.show(consent);
  }

  complain(failure) {
    if (!failure && !this.failure) return;
    this.node.style.minHeight = `${this.node.getBoundingClientRect().height}px`;
    Object.assign(this, { failure, failedAt: Date.now() });
    const outcome = failure?.code ? "Nothing was saved." : "Your decision may not have been saved.";
    this.part(".problem").textContent = failure ? `${failure.message} ${outcome}` : "";
    if (failure) this.part(".problem").scrollIntoView({ block: "nearest" });
  }

  /** Redraws only what can change, so that a half-typed reason stays. */
  show(consent) {
    const isNewlyReplaced = consent.replacedBy && !this.consent?.replacedBy;
    const { status, createdAt, expiresAt, heldUntil, decisions, replacedBy, deniedBefore, cutShort } = consent;
    this.consent = consent;
    this.node.dataset.status = status;
    this.node.classList.toggle("closed", !isOpen(consent));
    this.part(".status").textContent = statusName(status);
    this.part("time").textContent = isOpen(consent) ? `expires ${relative(expiresAt)}` : absolute(createdAt);
    this.part("time").title = `Asked ${absolute(createdAt)}`;
    this.part(".hold").textContent = heldUntil ? `Agent is holding, gives up ${relative(heldUntil)}` : NOT_HELD[status] ?? "";
    this.part(".hold").classList.toggle("live", Boolean(heldUntil));
    this.part(".decide").hidden = !isOpen(consent) && !this.draft;
    for (const button of this.node.querySelectorAll(".decide button")) button.disabled = !isOpen(consent);
    this.part("[value=grant]").disabled = status !== "pending" || cutShort;
    this.part("[value=cancel]").textContent = status === "approved" ? "Cancel grant" : "Cancel request";
    for (const decision of decisions.slice(this.part(".decisions").children.length)) {
      this.part(".decisions").append(element("li", "", element("b", "", statusName(decision.status)), ...byWhom(decision)));
    }
    if (deniedBefore && deniedBefore.id !== this.part(".denied-before a")?.textContent) {
      const what = element("b", "", "This command was denied before");
      this.part(".denied-before").replaceChildren(what, " (", link(deniedBefore.id), ")", ...byWhom(deniedBefore));
    }
    if (isNewlyReplaced) {
      const kept = this.draft ? ", which has your reason too" : "";
      this.part(".successor").append("Replaced by request ", link(replacedBy), `${kept}.`);
      this.keepDraft();
    }
  }

  async submit(action, decide) {
    const [input, controls] = [".reason", ".decide"].map((name) => this.part(name));
    input.value = input.value.trim();
    if (!input.reportValidity()) return;
    const { id, harness, sessionId } = this.consent;
    this.complain(null);
    controls.inert = true;
    try {
      const decided = await decide(id, { harness, sessionId, action, reason: input.value });
      input.value = "";
      drafts.delete(id);
      this.change(decided);
    } catch (failure) {
      this.complain(failure);
    } finally {
      controls.inert = false;
    }
  }
}
