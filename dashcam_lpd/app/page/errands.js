import { arrange, element, listed, percent } from "../../commands/report/words.js";
import { card } from "./card.js";
import { ask, attempt } from "./server.js";
import { timeLeft, write } from "./wording.js";

const MADE = {
  evidence: ["The evidence is ready", "Open it"],
  copy: ["The copy is ready. Watch it before you share it", "Watch it"],
};
const FAILED = {
  evidence: "Nothing was exported.",
  copy: "No copy was made.",
  search: "The search failed.",
  follow: "Your box was not followed.",
};
const dismissed = new Set();

/** Long work, with its progress, and then what it made or why it failed. */
export class ErrandList {
  /** One that `isBelow` the button that starts its work could be out of sight, and so scrolls to its news. */
  constructor(place, isOurs, isBelow = false) {
    Object.assign(this, { place, isOurs, isBelow, nodes: new Map() });
    card.on("polled", () => this.draw());
  }

  draw() {
    const rows = card.errands.filter(this.isOurs).flatMap((errand) => {
      const address = `cards/${card.serial}/errands/${errand.number}`;
      const isRetried = card.errands
        .slice(errand.number + 1)
        .some(({ kind, clip }) => kind === errand.kind && clip === errand.clip);
      if (dismissed.has(address) || !(errand.doing || errand.product || (errand.trouble && !isRetried))) return [];
      const key = `${address} ${Boolean(errand.doing)}`;
      const node = this.nodes.get(key) ?? (errand.doing ? this.going(address) : this.over(errand, address));
      if (errand.doing) this.update(node, errand);
      return [[key, node]];
    });
    const news = rows.findLast(([key]) => !this.nodes.has(key));
    this.nodes = new Map(rows.reverse());
    arrange(this.place, [...this.nodes.values()]);
    if (this.isBelow) news?.[1].scrollIntoView({ block: "nearest" });
  }

  going(address) {
    const [node, trouble] = [element("div", { className: "errand" }), element("p", { className: "trouble" })];
    const onclick = () => attempt(trouble, () => ask(`${address}/cancel`, {}).then(() => card.poll()));
    const cancel = element("button", { type: "button", className: "small", textContent: "Cancel", onclick });
    node.append(element("p"), element("progress", { ariaLabel: "Progress" }), cancel, trouble);
    return node;
  }

  update(node, { doing, share, secondsLeft }) {
    write(node.firstChild, listed(doing, share && percent(share), timeLeft(secondsLeft)));
    if (share) node.querySelector("progress").value = share;
    else node.querySelector("progress").removeAttribute("value");
  }

  over({ kind, trouble, product, notes }, address) {
    const [node, row] = [element("div", { className: "errand", role: "status" }), element("div", { className: "row" })];
    const button = (textContent, onclick) =>
      element("button", { type: "button", className: "small", textContent, onclick });
    const failure = element("p", { className: "trouble", textContent: trouble && `${FAILED[kind]} ${trouble}` });
    node.append(failure);
    if (product) {
      const [news, verb] = MADE[kind];
      const href = `${address}/files/${encodeURIComponent(product.split(/[\\/]/).at(-1))}`;
      node.classList.add("done");
      node.append(element("h3", { textContent: news }));
      node.append(...[product, ...notes].map((textContent) => element("p", { className: "soft small", textContent })));
      row.append(element("a", { className: "button small", textContent: verb, href, target: "_blank" }));
      row.append(button("Show the folder", () => attempt(failure, () => ask(`${address}/reveal`, {}))));
    }
    row.append(button("Dismiss", () => dismissed.add(address) && this.draw()));
    node.append(row);
    return node;
  }
}
