import { UNDATED } from "../../commands/report/vehicles.js";
import { byId, counted, element } from "../../commands/report/words.js";
import { card, FULL } from "./card.js";
import { dayName, hoursOf } from "./wording.js";

const [DAY_S, AROUND_S] = [86400, 300];
const periodOf = (drive) => (drive.start === null ? UNDATED : [drive.start, Math.ceil(drive.end)]);

/** The card's drives by day and camera, and a way to name a time. */
export class Drives {
  constructor(onChoice) {
    this.onChoice = onChoice;
    // In a narrow window they would push the vehicles out of view.
    const wide = matchMedia("(min-width: 861px)");
    wide.onchange = () => byId("when").toggleAttribute("open", wide.matches);
    wide.onchange();
    byId("around").onsubmit = (event) => {
      event.preventDefault();
      const period = [this.moment - AROUND_S, this.moment + AROUND_S];
      const isRecorded = card.drives.some((drive) => drive.start < period[1] && drive.end > period[0]);
      byId("around-trouble").textContent = isRecorded
        ? ""
        : "Nothing was recorded then. The camera's clock may be wrong; see the drives below.";
      if (isRecorded) onChoice(period, "");
    };
  }

  /** The time that is typed in, or NaN. */
  get moment() {
    return Number(byId("around-day").value) + byId("around-time").valueAsNumber / 1000;
  }

  build() {
    const days = new Set();
    this.rows = card.drives.map((drive) => ({
      drive,
      buttons: new Map(),
      bar: element("progress", { ariaLabel: "Searched" }),
    }));
    const names = card.drives.map((drive) => (drive.start === null ? "No date" : dayName(drive.start)));
    const heading = (place) =>
      names[place] === names[place - 1] ? [] : [element("h3", { textContent: names[place] })];
    byId("drives").replaceChildren(...this.rows.flatMap((row, place) => [...heading(place), this.node(row)]));
    for (const { start, end } of card.drives)
      if (start !== null) for (const at of [end, start]) days.add(at - (at % DAY_S));
    byId("around-day").replaceChildren(...[...days].map((day) => new Option(dayName(day), day)));
    byId("around").hidden = !days.size;
    byId("around-time").value = "";
  }

  node({ drive, buttons, bar }) {
    const offer = (camera, className, textContent) => {
      const onclick = () => this.onChoice(periodOf(drive), camera);
      buttons.set(camera, element("button", { type: "button", className, textContent, onclick }));
    };
    offer("", "times", drive.start === null ? "Any time" : hoursOf(drive));
    buttons.get("").append(element("small", { textContent: counted(drive.clips.length, "clip") }));
    for (const camera of [...new Set(drive.clips.map((clip) => clip.camera))].filter(Boolean).sort())
      offer(camera, "chip", camera);
    const node = element("div", { className: "drive" });
    node.append(...buttons.values(), bar);
    return node;
  }

  draw(period, chosenCamera) {
    for (const { drive, buttons, bar } of this.rows) {
      const isChosen = `${period}` === `${periodOf(drive)}`;
      for (const [camera, button] of buttons)
        button.ariaPressed = `${isChosen && (!camera || camera === chosenCamera)}`;
      bar.value = drive.clips.reduce((sum, clip) => sum + [0, 0, 0.25, 1][clip.depth], 0) / drive.clips.length;
      bar.hidden = drive.clips.every((clip) => clip.depth === FULL);
    }
  }
}
