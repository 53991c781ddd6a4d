import { byId, element, listed, onClock } from "../../commands/report/words.js";
import { card } from "./card.js";
import { ErrandList } from "./errands.js";
import { dayName, hoursOf } from "./wording.js";

const CLIPS_AT_ONCE = 120;

/** Choosing the clip to share, from the newest. */
export class ClipChooser {
  constructor() {
    new ErrandList(byId("copies"), (errand) => errand.kind === "copy");
    card.on("replugged", () => {
      this.serial = null;
      if (!byId("share").hidden) this.enter();
    });
    byId("more-clips").onclick = () => this.extend()[0].focus();
  }

  enter() {
    if (this.serial === card.serial) return;
    this.serial = card.serial;
    const newestFirst = (drive) => drive.clips.toSorted((a, b) => b.start - a.start).map((clip) => [drive, clip]);
    [this.waiting, this.drive] = [card.drives.flatMap(newestFirst), null];
    byId("clips").replaceChildren();
    this.extend();
  }

  extend() {
    const tiles = this.waiting.splice(0, CLIPS_AT_ONCE).map(([drive, clip]) => {
      const textContent = drive.start === null ? "No date" : `${dayName(drive.start)}, ${hoursOf(drive)}`;
      if (drive !== this.drive) byId("clips").append(element("h2", { textContent }));
      this.drive = drive;
      return byId("clips").appendChild(this.tile(clip));
    });
    byId("more-clips").hidden = !this.waiting.length;
    return tiles;
  }

  tile(clip) {
    const tile = element("a", { href: `#share/${clip.number}` });
    const poster = element("img", {
      loading: "lazy",
      fetchPriority: "low",
      alt: "",
      src: `${card.address(clip)}/poster`,
    });
    poster.onerror = () => poster.replaceWith(element("div", { textContent: "It cannot be read" }));
    const title = clip.start === null ? clip.name : listed(onClock(clip.start).slice(11), clip.camera);
    tile.append(
      poster,
      element("b", { textContent: title }),
      element("small", { textContent: clip.start === null ? "" : clip.name }),
    );
    return tile;
  }
}
