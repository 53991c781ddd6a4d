import { arrange, byId, element, percent, picture } from "../../commands/report/words.js";
import { centreOf, place } from "./boxes.js";
import { card, FULL } from "./card.js";
import { ErrandList } from "./errands.js";
import { Player } from "./player.js";
import { ask, attempt } from "./server.js";
import { drawWhereabouts } from "./whereabouts.js";
import { write } from "./wording.js";

const [SAME_FRAME_S, SKIM_STEP_S, LEAD_S] = [0.003, 2.5, 1];
const pinOn = (seen) => ({ time: seen.best.time, box: seen.box });
const nameOf = (seen) => seen.text || (seen.candidates.length ? `${seen.candidates[0][0]}?` : "Unread plate");

/** A track is [time, box] pairs. A skim has them only for key frames, and a box is guessed between those. */
function boxAt(track, time, mostGap) {
  const next = track.findIndex(([at]) => at > time - SAME_FRAME_S);
  if (next < 0) return null;
  const [[then, to], [before, from] = []] = [track[next], track[next - 1]];
  if (then < time + SAME_FRAME_S) return to;
  return then - before < mostGap
    ? from.map((edge, side) => edge + ((to[side] - edge) * (time - before)) / (then - before))
    : null;
}

/** The dialog that plays a clip, with its plates boxed and one of them picked. */
export class Viewer {
  constructor(onClip) {
    Object.assign(this, { onClip, tracks: {}, nodes: new Map() });
    this.player = new Player(byId("view-player"), byId("viewer"), {
      drawLabel: "Mark a missed plate",
      onFrame: () => this.drawFrame(),
      onBox: (box) => this.follow(box),
    });
    this.errands = new ErrandList(
      byId("exported"),
      (errand) => errand.kind === "evidence" && errand.clip === this.clip?.number,
      true,
    );
    byId("viewer").onclose = () => byId("viewer").open || this.leave();
    byId("clip-before").onclick = () => this.showClip(this.neighbour(-1), 0);
    byId("clip-after").onclick = () => this.showClip(this.neighbour(1), 0);
    byId("replay").onclick = () =>
      this.player.play(
        [Math.max(this.seen.first.time - LEAD_S, 0), this.seen.first.time + this.seen.duration + LEAD_S],
        true,
      );
    byId("forget").onclick = () => {
      byId("close").focus();
      this.change("unpin", { pin: pinOn(this.seen) });
    };
    byId("export").onclick = () =>
      this.change("export", { pin: pinOn(this.seen), cover_others: byId("cover-others").checked });
    byId("correction").onsubmit = (event) => {
      event.preventDefault();
      this.correct(byId("typed").value);
    };
    card.on("listed", (clips) => clips.includes(this.clip) && this.loadTracks());
    card.on("opened", () => this.close());
  }

  showSighting(seen) {
    this.showClip(seen.clip, seen.best.time);
    this.pick(seen);
  }

  showClip(clip, time) {
    Object.assign(this, { clip, tracks: {} });
    byId("view-trouble").textContent = "";
    byId("share-clip").hash = `share/${clip.number}`;
    byId("clip-before").disabled = !this.neighbour(-1);
    byId("clip-after").disabled = !this.neighbour(1);
    if (!byId("viewer").open) byId("viewer").showModal();
    this.player.load(clip, time);
    drawWhereabouts(clip, null, time);
    this.player.own(".stage").focus({ preventScroll: true });
    this.pick(null);
    this.loadTracks();
    this.errands.draw();
    this.onClip();
  }

  close() {
    byId("viewer").close();
  }

  leave() {
    this.clip = null;
    this.player.unload();
    this.onClip();
  }

  neighbour(way) {
    const clips = card.clips.filter((own) => own.camera === this.clip.camera).sort((a, b) => a.start - b.start);
    return clips[clips.indexOf(this.clip) + way];
  }

  /** A closer look lists the clip's plates anew, so the one that is picked is found again by its place. */
  loadTracks() {
    const {
      clip,
      clip: { revision },
    } = this;
    return attempt(element("p"), async () => {
      const tracks = await ask(`${card.address(clip)}/tracks`);
      if (clip !== this.clip || revision !== clip.revision) return;
      this.tracks = tracks;
      const isThere = (own) => {
        const [box, [x, y]] = [boxAt(tracks[own.key] ?? [], this.seen.best.time, 0.2), centreOf(this.seen.box)];
        return box && Math.abs(centreOf(box)[0] - x) < box[2] / 2 && Math.abs(centreOf(box)[1] - y) < box[3] / 2;
      };
      const again = this.seen && (clip.entries.find((own) => own.key === this.seen.key) ?? clip.entries.find(isThere));
      this.pick(again, true);
    });
  }

  /** If it `isSame` plate as before, what the user has typed stays. */
  pick(seen, isSame = false) {
    const isTyping = isSame && byId("typed").value !== this.seen?.text;
    this.seen = seen;
    byId("sighting").hidden = !seen;
    byId("viewed").textContent = seen ? nameOf(seen) : this.clip.name;
    this.drawNote();
    this.drawFrame();
    if (!seen) return;
    const [isDrawn, [first]] = [this.clip.drawn.includes(seen.key), seen.candidates];
    byId("stacked").src = picture(seen, "stacked");
    if (!isTyping) byId("typed").value = seen.text;
    const sureness = seen.text
      ? "Read as"
      : first
        ? "Not sure. It may be"
        : "It could not be read. Type it if you can.";
    byId("sureness").textContent = seen.isCorrected ? "Corrected by you" : sureness;
    const offer = ([text, share]) =>
      element("button", {
        type: "button",
        className: "chip text",
        textContent: `${text} ${percent(share)}`,
        title: "Say that this is its text",
        onclick: () => {
          byId("replay").focus(); // as the candidates will go
          byId("typed").value = text;
          this.correct(text);
        },
      });
    const offered = seen.isCorrected ? [] : seen.candidates;
    if (`${offered}` !== this.offered) byId("candidates").replaceChildren(...offered.map(offer));
    this.offered = `${offered}`;
    byId("forget").hidden = !isDrawn && !seen.isCorrected;
    byId("forget").textContent = isDrawn ? "Remove it" : "Undo correction";
  }

  drawNote(doing) {
    const { depth, trouble } = this.clip;
    const hint = this.seen
      ? ""
      : "Click a boxed plate to see it. Drag round one that has no box, to have it followed and read.";
    write(
      byId("view-note"),
      doing || trouble || (depth < FULL ? "This clip is still being searched, so its boxes are rough." : hint),
    );
  }

  drawFrame() {
    const { clip, seen, player } = this;
    if (!player.frame) return;
    const boxes = clip.entries.flatMap((own) => {
      const box = boxAt(this.tracks[own.key] ?? [], player.frame.time, clip.depth < FULL ? SKIM_STEP_S : 0);
      if (!box) return [];
      const node = this.nodes.get(own.key) ?? element("button", { type: "button" });
      Object.assign(node, {
        className: `box ${own.key === seen?.key ? "picked" : ""}`,
        ariaLabel: nameOf(own),
        title: nameOf(own),
        onclick: () => this.pick(own),
      });
      place(node, box);
      return [[own.key, node]];
    });
    this.nodes = new Map(boxes);
    arrange(player.own(".boxes"), [...this.nodes.values()]);
    player.subject = this.nodes.get(seen?.key)?.box;
    player.mark(seen?.first.time ?? 0, seen ? seen.first.time + seen.duration : 0);
    drawWhereabouts(clip, player.facts, player.frame.time, seen?.first.timeNote);
  }

  async correct(text) {
    const isSaved = await this.change("pin", { pin: { ...pinOn(this.seen), text } });
    if (isSaved && byId("typed").value === text) byId("typed").value = this.seen?.text ?? "";
  }

  async follow(box) {
    const { clip } = this;
    this.drawNote("Following it both ways, and reading it…");
    byId("viewer").ariaBusy = "true";
    await this.change("pin", { pin: { time: this.player.frame.time, box } }, ({ key }) =>
      this.pick(clip.entries.find((own) => own.key === key)),
    );
    byId("viewer").ariaBusy = null;
    if (this.clip) this.drawNote();
  }

  change(action, body, onDone = () => {}) {
    const { clip } = this;
    return attempt(byId("view-trouble"), async () => {
      const answer = await ask(`${card.address(clip)}/${action}`, body);
      await card.poll();
      if (clip === this.clip) await this.loadTracks();
      if (clip === this.clip) onDone(answer);
    });
  }
}
