import { UNDATED, VehicleList } from "../../commands/report/vehicles.js";
import { byId } from "../../commands/report/words.js";
import { card } from "./card.js";
import { Drives } from "./drives.js";
import { ErrandList } from "./errands.js";
import { drawHeadway, drawProblems } from "./headway.js";
import { ask, attempt } from "./server.js";
import { Viewer } from "./viewer.js";

/** The report's list, growing beside the card's drives. It tells the server what the user is waiting for. */
export class Finder {
  constructor(rules) {
    this.viewer = new Viewer(() => {
      this.catchUp();
      this.attend();
    });
    const onChosen = () => {
      this.drives.draw(this.list.period, this.list.chosen.camera);
      this.attend();
    };
    this.list = new VehicleList({
      rules,
      onSighting: (seen) => this.viewer.showSighting(seen),
      onChosen,
      isNewestFirst: true,
    });
    this.drives = new Drives((period, camera) => this.choose(period, camera));
    new ErrandList(byId("exports"), (errand) => errand.kind === "evidence");
    byId("watch").onclick = () => this.watch();
    byId("pause").onclick = () => {
      this.isPaused = !this.isPaused && !card.headway?.trouble;
      this.told = null;
      this.attend().then(() => drawHeadway(this.isPaused));
    };
    card.on("opened", () => this.begin());
    card.on("listed", () => {
      this.isStale = true;
      this.catchUp();
    });
    card.on("polled", () => card.serial && drawHeadway(this.isPaused));
  }

  begin() {
    this.isPaused = false;
    this.drives.build();
    if (this.list.sightings) this.list.choose();
  }

  enter() {
    this.draw();
    this.attend();
  }

  leave() {
    this.viewer.close();
    if (card.serial) this.attend();
  }

  /** Not behind the viewer: with thousands of vehicles, that would make it stutter. */
  catchUp() {
    if (this.isStale && !byId("find").hidden && !this.viewer.clip) this.draw();
  }

  draw() {
    const { clips, drives } = card;
    this.isStale = false;
    const footage = drives.filter((drive) => drive.start !== null).map((drive) => [drive.start, drive.end]);
    const [sightings, route] = ["entries", "route"].map((part) => clips.flatMap((clip) => clip[part]));
    this.list.show(
      sightings,
      route,
      footage,
      clips.map((clip) => clip.camera),
    );
    this.drives.draw(this.list.period, this.list.chosen.camera);
    drawProblems();
  }

  /** With no date on the whole card, the list lays the clips end to end, and none is set apart. */
  choose(period, camera) {
    this.list.choose({ periods: period === UNDATED && !this.list.timeline.hasClock ? [] : [period], camera });
  }

  chosenClips() {
    const { period, chosen } = this.list;
    const isThen = (clip) =>
      period === UNDATED ? clip.start === null : clip.start !== null && clip.start < period[1] && clip.end > period[0];
    return card.clips.filter((clip) => (!period || isThen(clip)) && (!chosen.camera || clip.camera === chosen.camera));
  }

  /** From the time that is typed in, or else from the start of the chosen period or of the last drive. */
  watch() {
    const chosen = this.chosenClips();
    const clips = chosen.length ? chosen : card.clips;
    const moments = [this.drives.moment, this.list.period?.[0], card.drives[0].start];
    const moment = moments.find((at) => clips.some((clip) => clip.end > at)) ?? 0;
    const clip = clips.filter((own) => own.end > moment).sort((a, b) => a.start - b.start)[0] ?? clips[0];
    this.viewer.showClip(clip, clip.start === null ? 0 : Math.max(moment - clip.start, 0));
  }

  /** The search rests while a clip is being shared, which needs the processor more. */
  async attend() {
    const chosen = this.list.period || this.list.chosen.camera ? this.chosenClips().map((clip) => clip.number) : [];
    const watched = this.viewer.clip ? [this.viewer.clip.number] : [];
    const wishes = { chosen, watched, paused: Boolean(this.isPaused) || !byId("edit").hidden };
    const told = JSON.stringify([card.serial, wishes]);
    if (told === this.told) return;
    this.told = told;
    const send = () => attempt(byId("around-trouble"), () => ask(`cards/${card.serial}/attend`, wishes));
    this.sent = Promise.resolve(this.sent).then(send);
    await this.sent;
  }
}
