const CARDS_AT_ONCE = 60;

class Cards {
  constructor(onChoice) {
    this.onChoice = onChoice;
    byId("more").onclick = () => {
      const next = byId("cards").childElementCount;
      this.extend();
      byId("cards").children[next].querySelector("button").focus();
    };
  }

  /** Gives the number of vehicles. */
  show(sightings, matchOf) {
    // Only characters that plate fonts draw alike are merged: B and 8 may well be two cars.
    const byPlate = new Map();
    for (const seen of sightings) {
      const key = fold(seen.text) || seen;
      if (!byPlate.has(key)) byPlate.set(key, []);
      byPlate.get(key).push(seen);
    }
    [this.groups, this.matchOf] = [[...byPlate.values()], matchOf];
    byId("cards").replaceChildren();
    this.extend();
    return this.groups.length;
  }

  extend() {
    const shown = byId("cards").childElementCount;
    byId("cards").append(...this.groups.slice(shown, shown + CARDS_AT_ONCE).map((group) => this.card(group)));
    byId("more").hidden = shown + CARDS_AT_ONCE >= this.groups.length;
  }

  card(group) {
    const merit = (seen) => (seen.candidates[0]?.[1] ?? 0) + (seen.best ? 1 : 0);
    const seen = group.sort(inOrder).reduce((a, b) => (merit(b) > merit(a) ? b : a));
    const node = byId("card").content.cloneNode(true);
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
    node.querySelector(".others").textContent = worthy.length ? `Or ${worthy.map(([text, share]) => `${text} ${percent(share)}`).join(", ")}` : "";
    node.querySelector(".uncertain").hidden = !match || match.certain;
  }

  line(seen) {
    const button = element("button", { type: "button", onclick: () => this.onChoice(seen) });
    const detail = listed(`#${seen.id}`, seen.colour, seen.camera, seen.first.clip, seen.first.timeNote);
    button.append(`${when(seen.first)} for ${seen.duration.toFixed(1)} s`, element("span", { textContent: detail }));
    const line = element("li");
    line.append(button);
    return line;
  }
}
