import { arrange, byId, counted, element, inClip } from "../../commands/report/words.js";
import { adjustable, place } from "./boxes.js";
import { card } from "./card.js";
import { ErrandList } from "./errands.js";
import { kindOf, Lanes, nameOf } from "./lanes.js";
import { Player } from "./player.js";
import { ask, attempt } from "./server.js";
import { write } from "./wording.js";

const LAST_FRAME_S = 0.001;

/** Trimming a clip, checking its covers and making its copy. The server holds the edits; this only shows them. */
export class Editor {
  nodes = new Map();
  queue = Promise.resolve();
  turns = 0;

  constructor() {
    this.player = new Player(byId("edit-player"), document.body, {
      drawLabel: "Cover something",
      isCovered: true,
      onFrame: () => this.drawFrame(),
      onBox: (box) => this.change("follow", this.here(box)),
    });
    this.lanes = new Lanes(
      (cover) => this.goTo(cover),
      (time) => this.player.seek(time),
    );
    const ofKinds =
      (...kinds) =>
      (errand) =>
        errand.clip === this.clip?.number && kinds.includes(errand.kind);
    this.errands = [
      new ErrandList(byId("searches"), ofKinds("search", "follow")),
      new ErrandList(byId("made"), ofKinds("copy"), true),
    ];
    const presses = {
      undo: () => this.change("undo"),
      redo: () => this.change("redo"),
      "trim-start": () => this.trim("start", this.player.frame.time),
      "trim-end": () => this.trim("end", this.player.frame.next),
      "trim-none": () => this.wish({ start: 0, end: null }),
      "search-clip": () => this.change("search"),
      "next-cover": () => this.goToNext((cover) => kindOf(cover) !== "doubt"),
      "next-doubt": () => this.goToNext((cover) => kindOf(cover) === "doubt"),
      toggle: () => this.toggle(this.picked.id),
      delete: () => {
        this.player.own(".stage").focus(); // now, as the user may have moved on by the time that it is saved
        this.change("delete", { cover: this.picked.id });
      },
      make: () => this.change("copy"),
    };
    for (const [id, press] of Object.entries(presses)) byId(id).onclick = press;
    for (const field of ["style", "quality"]) byId(field).onchange = () => this.wish({ [field]: byId(field).value });
    byId("mute").onchange = () => this.wish({ mute: byId("mute").checked });
    byId("overlay").onchange = () => this.wish({ keep_overlay: !byId("overlay").checked });
    byId("outlines").onchange = () => byId("edit-player").classList.toggle("bare", !byId("outlines").checked);
    document.body.addEventListener("keydown", (event) => this.onKey(event));
    card.on("polled", () => this.watchErrands());
    card.on("replugged", () => this.clip && !this.player.frame && this.enter(this.clip));
  }

  enter(clip) {
    Object.assign(this, { clip, review: null, pickedId: null });
    byId("edited").textContent = clip.name;
    byId("edit").classList.add("unready");
    byId("lanes").hidden = true;
    for (const list of this.errands) list.draw();
    this.player.unload();
    this.change();
  }

  leave() {
    if (this.clip) this.player.unload();
    this.clip = null;
  }

  get picked() {
    return this.review?.covers.find((cover) => cover.id === this.pickedId);
  }

  get part() {
    const { start, end } = this.review.wishes;
    return [start, end ?? Infinity];
  }

  /** Those in the trimmed clip, as they appear. */
  get covers() {
    const [start, end] = this.part;
    return this.review.covers
      .filter((cover) => cover.end >= start && cover.start < end)
      .sort((a, b) => a.start - b.start);
  }

  onKey(event) {
    if (!this.clip) return;
    const key = event.key.toLowerCase();
    const withControl = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[key];
    const id =
      event.ctrlKey || event.metaKey ? withControl : ["delete", "backspace"].includes(key) && this.picked && "delete";
    if (!id) return;
    event.preventDefault();
    byId(id).click();
  }

  /** Changes are sent in turn, and the outcome is drawn after the last. With no action, it only redraws. */
  change(action, body = {}) {
    const { clip } = this;
    const address = `${card.address(clip)}/review`;
    const turn = ++this.turns;
    const work = async () => {
      try {
        if (action) await ask(`${address}/${action}`, body);
      } finally {
        const review = await ask(address);
        if (clip === this.clip && turn === this.turns) this.take(review);
      }
    };
    this.queue = this.queue.then(() => attempt(byId("edit-trouble"), () => work().then(() => action && card.poll())));
    return this.queue;
  }

  take(review) {
    const known = new Set(this.review?.covers.map((cover) => cover.id));
    const added = review.covers.filter((cover) => !known.has(cover.id));
    if (this.review?.isSearched && added.length === 1) this.pickedId = added[0].id;
    this.review = review;
    this.draw();
    if (this.player.clip) this.player.refresh();
    else this.player.load(this.clip, review.wishes.start).then(() => this.review && this.draw());
  }

  /** A search or a follow changes the covers as it ends. */
  watchErrands() {
    const ours = card.errands.filter((errand) => errand.clip === this.clip?.number);
    const over = ours.filter((errand) => !errand.doing).length;
    this.busy = new Set(ours.filter((errand) => errand.doing).map((errand) => errand.kind));
    if (this.clip && over !== this.over) this.change();
    this.over = over;
    if (this.clip && this.review) this.drawButtons();
  }

  wish(changes) {
    const { wishes } = this.review;
    this.review.wishes = { ...wishes, ...changes };
    return this.change("wish", { wishes: this.review.wishes });
  }

  /** An end that would leave nothing moves the other out of the way. */
  trim(side, time) {
    const [start, end] = this.part;
    if (side === "start") return this.wish(time < end ? { start: time } : { start: time, end: null });
    return this.wish(time === null || time > start ? { end: time } : { start: 0, end: time });
  }

  here(box) {
    const { time, size } = this.player.frame;
    return { time, size, box };
  }

  toggle(id) {
    this.pickedId = id;
    this.picked.isClear = !this.picked.isClear;
    return this.change("clear", { cover: id, is_clear: this.picked.isClear });
  }

  goTo(cover) {
    const [start, end] = this.part;
    this.pickedId = cover.id;
    this.draw();
    this.player.seek(Math.min(Math.max(cover.clearest, start), end - LAST_FRAME_S));
  }

  goToNext(isWanted) {
    const { covers } = this;
    this.goTo([...covers.slice(covers.indexOf(this.picked) + 1), ...covers].find(isWanted));
  }

  draw() {
    const {
      review,
      covers,
      picked,
      player,
      part: [start, end],
    } = this;
    const count = (kind, noun) => counted(covers.filter((cover) => !cover.isClear && cover.kind === kind).length, noun);
    const [doubts, clear] = ["doubt", "clear"].map((kind) => covers.filter((cover) => kindOf(cover) === kind).length);
    const last = Math.min(end, player.length || 0);
    byId("edit").classList.toggle("unready", !player.frame);
    write(
      byId("trimmed"),
      start || end < Infinity
        ? `From ${inClip(start)} to ${inClip(last)}: ${(last - start).toFixed(1)} s.`
        : "The whole clip. Go to where it should start or end.",
    );
    write(
      byId("covered"),
      [
        `${count("plate", "plate")} and ${count("face", "face")} covered.`,
        clear && `${clear} left clear by you.`,
        doubts && `${counted(doubts, "doubtful place")} not covered.`,
      ]
        .filter(Boolean)
        .join(" "),
    );
    byId("next-cover").disabled = covers.length === doubts;
    byId("next-doubt").disabled = !doubts;
    byId("picked").hidden = !picked;
    if (picked) write(byId("picked-name"), nameOf(picked));
    byId("toggle").textContent = picked?.isClear ? "Cover it" : "Leave it clear";
    for (const field of ["style", "quality"]) byId(field).value = review.wishes[field];
    byId("mute").checked = review.wishes.mute;
    byId("overlay").checked = !review.wishes.keep_overlay;
    byId("overlay").parentNode.hidden = !review.hasOverlay;
    byId("saved").textContent = review.boxes && `Your edits are saved as you make them, in ${review.boxes}`;
    Object.assign(player, { part: [start, end], isMuted: review.wishes.mute });
    this.lanes.draw(covers, [start, last], this.pickedId);
    this.drawButtons();
    this.drawFrame();
  }

  drawButtons() {
    const { isSearched, boxes, canUndo, canRedo } = this.review;
    const busy = this.busy ?? new Set();
    byId("search-clip").hidden = isSearched || busy.has("search");
    write(byId("search-clip"), boxes ? "Search the part that you added" : "Find plates and faces");
    byId("checking").hidden = !boxes;
    byId("make").disabled = !isSearched || busy.size > 0;
    byId("undo").disabled = !canUndo;
    byId("redo").disabled = !canRedo;
    byId("trim-none").disabled = `${this.part}` === `${[0, Infinity]}`;
    this.player.own(".draw").disabled = !boxes;
  }

  drawFrame() {
    const { player, review } = this;
    if (!player.frame || !review) return;
    const coverOf = new Map(review.covers.map((cover) => [cover.id, cover]));
    const largestFirst = player.frame.covers
      .filter(([id]) => coverOf.has(id))
      .sort(([, a], [, b]) => b[2] * b[3] - a[2] * a[3]);
    const nodes = largestFirst.map(([id, box], rank) => {
      const [cover, node] = [coverOf.get(id), this.nodes.get(id) ?? this.node(id)];
      Object.assign(node, {
        className: `box ${kindOf(cover)} ${id === this.pickedId ? "picked" : ""}`,
        ariaLabel: nameOf(cover),
        title: nameOf(cover),
      });
      node.style.zIndex = rank; // so that a small one inside a large one can be pressed
      if (!node.isHeld) place(node, box);
      return [id, node];
    });
    this.nodes = new Map(nodes.sort(([a], [b]) => a - b));
    arrange(player.own(".boxes"), [...this.nodes.values()]);
    player.subject = this.nodes.get(this.pickedId)?.box;
    player.mark(...this.part);
    player.own(".stage").classList.toggle("cut", player.frame.time < this.part[0] || player.frame.time >= this.part[1]);
    this.lanes.drawTime(player.frame.time);
  }

  node(id) {
    const node = element("button", { type: "button" });
    const pick = () => {
      this.pickedId = id;
      this.player.pause();
      this.draw();
    };
    const onAdjusted = (box) =>
      this.clip && this.change("adjust", { cover: id, everywhere: byId("everywhere").checked, ...this.here(box) });
    adjustable(this.player.own(".picture"), node, { onStart: pick, onAdjusted, onPress: () => this.toggle(id) });
    node.onfocus = pick;
    return node;
  }
}
