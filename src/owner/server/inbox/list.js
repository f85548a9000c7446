// The cards on the page, kept current. No card that can be decided ever moves unless the owner asks for that:
// one that slid under the pointer could be granted in another's place.

import { api, page } from "./api.js";
import { Card, isOpen } from "./card.js";

const IDS_AT_ONCE = 200;
const ENOUGH_FOUND = 20;

export class List {
  cards = new Map();
  node = Object.assign(document.createElement("div"), { id: "cards" });
  /** The cursor of the next page. */
  next = null;
  isLoaded = false;
  /** Another list has taken its place. */
  isGone = false;

  /** It holds the one request with `id`, or else those that `query` selects. */
  constructor({ id, query }, decide) {
    Object.assign(this, { id, query, decide });
  }

  get isOfOpenRequests() {
    return this.query?.status === "open";
  }

  get closed() {
    return this.isOfOpenRequests ? [...this.cards.values()].filter((card) => !isOpen(card.consent)) : [];
  }

  add(consents) {
    for (const consent of consents.filter(({ id }) => !this.cards.has(id))) {
      const card = new Card(consent, this.decide);
      this.cards.set(consent.id, card);
      this.node.append(card.node);
    }
  }

  async loadMore() {
    if (this.id) this.add([await api(`consents/${this.id}`, "id")]);
    // A page of a search may hold little or nothing.
    const wanted = this.cards.size + ENOUGH_FOUND;
    while (this.query && !this.isGone) {
      const { consents, next } = await page(this.query, this.next);
      this.add(consents);
      this.next = next;
      if (!next || this.cards.size >= wanted) break;
    }
    this.isLoaded = true;
  }

  /** `newest` is the first page of the open requests. The other cards that were open are asked for by id. */
  async update(newest) {
    const current = new Map(newest.map((consent) => [consent.id, consent]));
    const others = [...this.cards].filter(([id, card]) => isOpen(card.consent) && !current.has(id)).map(([id]) => id);
    while (others.length) {
      const query = { status: "all", limit: IDS_AT_ONCE, ids: others.splice(0, IDS_AT_ONCE) };
      let cursor = null;
      do {
        const { consents, next } = await page(query, cursor);
        for (const consent of consents) current.set(consent.id, consent);
        cursor = next;
      } while (cursor);
    }
    for (const [id, card] of this.cards) card.refresh(current.get(id) ?? card.consent);
    for (const card of this.closed.filter((card) => card.mayLeave)) this.removeUnlessOthersMove(card);
  }

  removeUnlessOthersMove(leaving) {
    const box = (card) => card.node.getBoundingClientRect();
    const isInView = (card) => !document.hidden && box(card).bottom > 0 && box(card).top < innerHeight;
    const staying = [...this.cards.values()].filter((card) => !card.mayLeave && isInView(card));
    const [tops, scrolled] = [staying.map((card) => box(card).top), scrollY];
    leaving.node.hidden = true;
    if (staying.length) scrollBy(0, box(staying[0]).top - tops[0]);
    if (staying.every((card, index) => Math.abs(box(card).top - tops[index]) < 1)) {
      leaving.node.remove();
      this.cards.delete(leaving.consent.id);
    } else {
      leaving.node.hidden = false;
      scrollTo(0, scrolled);
    }
  }
}
