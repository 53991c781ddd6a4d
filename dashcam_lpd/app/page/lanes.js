import { byId, element, inClip } from "../../commands/report/words.js";

const [LEAST_SHARE, MOST_ROWS] = [0.012, 6];
const NOUNS = { plate: "Plate", face: "Face", drawn: "Your box" };
const LANES = {
  Plates: (cover) => !cover.isDoubtful && cover.kind === "plate",
  Faces: (cover) => !cover.isDoubtful && cover.kind === "face",
  Yours: (cover) => cover.kind === "drawn",
  Doubtful: (cover) => cover.isDoubtful,
};

export const kindOf = (cover) => (cover.isClear ? (cover.isDoubtful ? "doubt" : "clear") : "covered");

export function nameOf(cover) {
  if (cover.isDoubtful && cover.isClear) return `Perhaps a ${cover.kind}, not covered`;
  return `${NOUNS[cover.kind]} ${cover.id}, ${cover.isClear ? "left clear" : "covered"}`;
}

/** The timeline of the covers. It is for the pointer: the keyboard has the buttons that go to the next. */
export class Lanes {
  constructor(onCover, onTime) {
    Object.assign(this, { onCover, onTime, part: [0, 1] });
  }

  draw(covers, part, pickedId) {
    this.part = part;
    const lanes = Object.entries(LANES).filter(([, isOurs]) => covers.some(isOurs));
    byId("lanes").replaceChildren(
      ...lanes.flatMap(([name, isOurs]) => [
        element("small", { textContent: name }),
        this.lane(covers.filter(isOurs), pickedId),
      ]),
    );
    byId("lanes").hidden = !lanes.length;
    const axis = element("div", { className: "ends" });
    axis.append(...part.map((time) => element("small", { textContent: inClip(time) })));
    byId("lanes").append(axis);
  }

  shareAt(time) {
    return Math.min(Math.max((time - this.part[0]) / (this.part[1] - this.part[0]), 0), 1);
  }

  lane(covers, pickedId) {
    const [lane, ends] = [element("div", { className: "lane" }), []];
    for (const cover of covers) {
      const left = Math.min(this.shareAt(cover.start), 1 - LEAST_SHARE);
      const right = Math.max(this.shareAt(cover.end), left + LEAST_SHARE);
      const free = ends.findIndex((end) => end < left);
      const row = free >= 0 ? free : ends.length < MOST_ROWS ? ends.length : ends.indexOf(Math.min(...ends));
      ends[row] = right;
      const bar = element("i", {
        className: `${kindOf(cover)} ${cover.id === pickedId ? "picked" : ""}`,
        title: nameOf(cover),
        cover,
      });
      Object.assign(bar.style, { left: `${100 * left}%`, width: `${100 * (right - left)}%` });
      bar.style.setProperty("--row", row);
      lane.append(bar);
    }
    lane.style.setProperty("--rows", ends.length);
    lane.onclick = ({ target, clientX }) => {
      const [{ left, width }, [from, to]] = [lane.getBoundingClientRect(), this.part];
      if (target.cover) this.onCover(target.cover);
      else this.onTime(from + ((to - from) * (clientX - left)) / width);
    };
    return lane;
  }

  drawTime(time) {
    byId("lanes").style.setProperty("--now", `${100 * this.shareAt(time)}%`);
  }
}
