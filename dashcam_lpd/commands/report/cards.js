import { fold } from "./search.js";
import { inOrder } from "./timeline.js";
import { arrange, byId, element, listed, percent, picture, when } from "./words.js";

const CARDS_AT_ONCE = 60;

export class Cards {
  constructor(onChoice) {
    this.onChoice = onChoice;
    this.drawn = new Map();
    byId("more").onclick = () => {
      const next = byId("cards").childElementCount;
      this.draw(next + CARDS_AT_ONCE);
      byId("cards").children[next].querySelector("button").focus();
    };
  }

  /** Gives the number of vehicles. An update keeps as many cards in view as there were. */
  show(sightings, matchOf, isUpdate) {
    // Only characters that plate fonts draw alike are merged: B and 8 may well be two cars.
    const byPlate = new Map();
    for (const seen of sightings) {
      seen.plate ??= fold(seen.text) || seen;
      if (!byPlate.get(seen.plate)?.push(seen)) byPlate.set(seen.plate, [seen]);
    }
    [this.groups, this.matchOf] = [[...byPlate.values()], matchOf];
    if (!isUpdate) this.drawn.clear();
    this.draw(Math.max(this.drawn.size, CARDS_AT_ONCE));
    return this.groups.length;
  }

  draw(count) {
    const cards = this.groups.slice(0, count).map((group) => {
      const content = `${group.sort(inOrder).map((seen) => [seen.id, seen.key, seen.text, seen.isCorrected])}`;
      return [content, this.drawn.get(content) ?? this.card(group)];
    });
    this.drawn = new Map(cards);
    arrange(byId("cards"), [...this.drawn.values()]);
    byId("more").hidden = count >= this.groups.length;
  }

  card(group) {
    const merit = (seen) => (seen.candidates[0]?.[1] ?? 0) + (seen.best ? 1 : 0);
    const seen = group.reduce((a, b) => (merit(b) > merit(a) ? b : a));
    const node = byId("card").content.firstElementChild.cloneNode(true);
    const button = node.querySelector(".pictures");
    if (seen.best) for (const kind of ["vehicle", "plate"]) node.querySelector(`.${kind}`).src = picture(seen, kind);
    else button.replaceChildren(element("span", { textContent: "No picture: its clip could not be used" }));
    button.onclick = () => this.onChoice(seen);
    this.writeReading(node, seen);
    node.querySelector("ul").append(...group.map((own) => this.line(own)));
    return node;
  }

  writeReading(node, seen) {
    const [first, ...others] = seen.candidates;
    const match = this.matchOf.get(seen);
    const heading = node.querySelector(".text");
    heading.textContent = seen.text || (first ? `${first[0]}?` : "Not readable");
    heading.classList.toggle("unread", !first);
    heading.classList.toggle("doubtful", !seen.text);
    const chance = first ? `${percent(first[1])} ${seen.text ? "sure" : "likely"}` : "";
    node.querySelector("small").textContent = seen.isCorrected ? "corrected" : chance;
    const worthy = others.filter(([text, share]) => share >= 0.01 || text === match?.text);
    node.querySelector(".others").textContent = worthy.length
      ? `Or ${worthy.map(([text, share]) => `${text} ${percent(share)}`).join(", ")}`
      : "";
    node.querySelector(".uncertain").hidden = !match || match.certain;
  }

  line(seen) {
    const button = element("button", { type: "button", onclick: () => this.onChoice(seen) });
    const detail = listed(`#${seen.id}`, seen.colour, seen.camera, seen.first.clip, seen.first.timeNote);
    button.append(
      when(seen.first) + (seen.duration ? ` for\u00a0${seen.duration.toFixed(1)}\u00a0s` : ""),
      element("span", { textContent: detail }),
    );
    const line = element("li");
    line.append(button);
    return line;
  }
}
