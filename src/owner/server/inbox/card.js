// One request on the page. Whatever an agent wrote is added only as text nodes.

const UNSEEN = /((?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/u;
const UNSEEN_IN_A_LINE = /([\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/u;
const MOST_TARGETS_UNSCROLLED = 12;
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];
const STATUS_NAMES = { approved: "granted", spent: "used" };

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

export const isOpen = ({ status }) => status === "pending" || status === "approved";

export class Card {
  node = document.getElementById("card").content.firstElementChild.cloneNode(true);

  /** `decide` sends a decision, and gives back the request as it then stands. */
  constructor(consent, decide) {
    const { id, connection, harness, action, resource, reasons, targets, effects, directories } = consent;
    this.node.dataset.id = id;
    this.part(".connection").append(connection);
    this.part(".harness").append(visible(harness));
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
    this.show(consent);
  }

  part(selector) {
    return this.node.querySelector(selector);
  }

  /** Redraws only what can change, so that a half-typed reason stays. */
  show(consent) {
    const { status, createdAt, expiresAt, decisions } = (this.consent = consent);
    this.node.dataset.status = status;
    this.part(".status").textContent = statusName(status);
    this.part("time").textContent = isOpen(consent) ? `expires ${relative(expiresAt)}` : absolute(createdAt);
    this.part("time").title = `Asked ${absolute(createdAt)}`;
    this.part(".decide").hidden = !isOpen(consent);
    this.part("[value=grant]").disabled = status !== "pending";
    for (const { status, by, at, reason } of decisions.slice(this.part(".decisions").children.length)) {
      const what = element("b", "", statusName(status));
      const why = reason ? element("q", "", visible(reason)) : "";
      this.part(".decisions").append(element("li", "", what, ` by ${by}, ${absolute(at)}`, why));
    }
  }

  async submit(action, decide) {
    const [input, controls, problem] = [".reason", ".decide", ".problem"].map((name) => this.part(name));
    input.value = input.value.trim();
    if (!input.reportValidity()) return;
    const { id, harness, sessionId } = this.consent;
    controls.inert = true;
    try {
      this.show(await decide(id, { harness, sessionId, action, reason: input.value }));
      input.value = problem.textContent = "";
    } catch (error) {
      problem.textContent = error.message;
    } finally {
      controls.inert = false;
    }
  }
}
