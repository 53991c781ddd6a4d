import { mapAddress, placeOf } from "./route.js";
import { byId, inClip, listed, onClock, picture, placeInWords } from "./words.js";

/** The dialog with one sighting's best frame. */
export class MomentView {
  constructor() {
    byId("moment").addEventListener("click", (event) => event.target === byId("moment") && byId("moment").close());
    byId("moment").onclose = () => this.stop();
    byId("choose").onclick = () => byId("file").click();
    byId("file").onchange = () => this.play(byId("file").files[0]);
    byId("player").onerror = () => this.stop("This browser cannot play that file; open it in a video player.");
  }

  show(seen) {
    const spot = seen.best ?? seen.first;
    this.spot = spot;
    byId("title").textContent = seen.text || `#${seen.id}`;
    byId("when").textContent = listed(
      spot.clock === null ? "No date" : onClock(spot.clock),
      seen.camera && `${seen.camera} camera`,
      spot.timeNote,
    );
    byId("where").textContent = `${spot.clip} at ${inClip(spot.time)}.`;
    this.writePlace(placeOf(seen));
    byId("views").hidden = !seen.best;
    if (seen.best) {
      const [left, top, width, height] = seen.box.map((share) => `${share * 100}%`);
      byId("stacked").src = picture(seen, "stacked");
      byId("scene").querySelector("img").src = picture(seen, "scene");
      Object.assign(byId("box").style, { left, top, width, height });
    }
    byId("original").hidden = !seen.address;
    byId("original").href = `${seen.address}#t=${spot.time}`;
    byId("moment").showModal();
  }

  writePlace(place) {
    byId("place").hidden = !place;
    if (!place) return;
    byId("position").textContent = placeInWords(place);
    byId("map").href = mapAddress(place);
  }

  /** The page knows only the name of a clip that is kept elsewhere, so the user shows it the file. */
  play(file) {
    if (!file) return;
    if (file.name !== this.spot.clip) return this.stop(`That is ${file.name}; choose ${this.spot.clip}.`);
    this.stop();
    Object.assign(byId("player"), { src: `${URL.createObjectURL(file)}#t=${this.spot.time}`, hidden: false }).focus();
  }

  stop(trouble = "") {
    const player = byId("player");
    URL.revokeObjectURL(player.src.split("#")[0]);
    player.removeAttribute("src");
    player.load();
    player.hidden = true;
    byId("file").value = "";
    byId("trouble").textContent = trouble;
  }
}
