// The server decodes, and sends a JPEG for each frame. So any codec plays, and a box is never a frame out.
import { byId, element, inClip } from "../../commands/report/words.js";
import { adjustable, centreOf, drawable, place } from "./boxes.js";
import { card } from "./card.js";
import { developed, fetchShot, Reel } from "./reel.js";
import { ask, attempt } from "./server.js";
import { Sound } from "./sound.js";

const [MOST_ZOOM, BEFORE_S, LEAST_WIDTH] = [16, 0.001, 640];
const KEYS_HINT = "Drag round it. Or move this box with the arrow keys, size it with Shift, and press Enter.";

export class Player {
  zoom = 1;
  sound = new Sound();
  isMuted = false;
  /** Of the clip's time, what is played. */
  part = [0, Infinity];
  /** What the zoom keeps in the middle. */
  subject = null;

  /** `scope` is where its keys work. `onBox` is given a box that the user has drawn. */
  constructor(root, scope, { drawLabel, isCovered = false, onFrame, onBox }) {
    Object.assign(this, { isCovered, onFrame, onBox, drawLabel });
    root.classList.add("player");
    root.append(byId("player").content.cloneNode(true));
    this.own = (name) => root.querySelector(name);
    const presses = {
      ".play": () => (this.playing ? this.pause() : this.play()),
      ".back": () => this.step(-1),
      ".on": () => this.step(1),
      ".in": () => this.zoomBy(2),
      ".out": () => this.zoomBy(0.5),
      ".draw": () => this.offerDraft(this.draft.hidden),
    };
    for (const [name, press] of Object.entries(presses)) this.own(name).onclick = press;
    this.own("input").oninput = () => this.seek(this.own("input").valueAsNumber);
    scope.addEventListener("keydown", (event) => this.onKey(event, presses));
    this.makeDraft();
    card.on("replugged", () => {
      if (this.clip && !this.facts) this.load(this.clip, this.time);
      else if (this.hasFailed) this.refresh();
    });
    // A hidden page draws nothing, and its sound would run on alone.
    document.addEventListener("visibilitychange", () => this.pause());
  }

  makeDraft() {
    this.draft = element("button", { type: "button", className: "box draft", ariaLabel: KEYS_HINT });
    this.own(".picture").append(this.draft);
    const take = (box) => {
      this.offerDraft(false);
      if (box) this.onBox(box);
    };
    adjustable(this.own(".picture"), this.draft, { onPress: () => take(this.draft.box) });
    drawable(this.own(".picture"), this.draft, {
      onStart: () => this.pause() || (this.frame && !this.own(".draw").disabled),
      onEnd: take,
    });
    this.offerDraft(false);
  }

  offerDraft(isOffered) {
    const hadFocus = document.activeElement === this.draft;
    this.draft.hidden = !isOffered;
    this.own(".draw").textContent = isOffered ? "Cancel" : this.drawLabel;
    this.own(".note").textContent = isOffered ? KEYS_HINT : "";
    if (hadFocus) this.own(".stage").focus();
    if (!isOffered) return;
    this.pause();
    const [[x, y], width] = [this.middle(), 0.1 / this.zoom];
    place(this.draft, [x - width / 2, y - width / 4, width, width / 2]);
    this.draft.focus();
  }

  onKey(event, presses) {
    const { key, target } = event;
    if (!this.clip || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches("select, input:not([type=range])") || (key === " " && target.matches("button, a, summary")))
      return;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const press = presses[{ " ": ".play", "+": ".in", "=": ".in", "-": ".out" }[key]];
    if (step && event.shiftKey) this.seek(this.time + step);
    else if (step) this.step(step);
    else if (press) press();
    else if (key === "Escape" && !this.draft.hidden) this.offerDraft(false);
    else return;
    event.preventDefault();
  }

  async load(clip, time) {
    this.unload();
    Object.assign(this, { clip, length: 0, facts: null });
    card.players.add(this);
    const shown = this.seek(time);
    const facts = await ask(card.address(clip)).catch(() => null); // the frame's failure says why
    if (clip !== this.clip || !facts) return;
    Object.assign(this, { facts, length: Math.max(this.length, facts.length) });
    await shown;
    if (this.frame) this.draw();
  }

  unload() {
    card.players.delete(this);
    this.halt();
    this.offerDraft(false);
    Object.assign(this, { clip: null, frame: null, subject: null, wanted: null, part: [0, Infinity] });
    this.zoomBy(0);
    this.own("canvas").width = 0;
    this.own("input").value = 0;
    this.own(".time").textContent = "";
    this.own(".boxes").replaceChildren();
  }

  seek(time) {
    this.halt();
    return this.show(Math.max(time, 0));
  }

  refresh() {
    return this.playing || !this.clip ? null : this.show(this.time);
  }

  /** Each waits for the frame before it, so that quick presses all count. */
  async step(way) {
    this.halt();
    while (this.loading) await this.loading;
    if (this.frame)
      await this.show(way > 0 ? (this.frame.next ?? this.frame.time) : Math.max(this.frame.time - BEFORE_S, 0));
  }

  /** One frame is asked for at a time. Of the times that are wanted meanwhile, only the last is shown. */
  show(time) {
    [this.time, this.wanted] = [time, time];
    this.loading ??= (async () => {
      while (this.wanted !== null) {
        const [clip, address] = [this.clip, this.addressAt(this.wanted)];
        this.wanted = null;
        await this.attempt(async () => this.paint(await fetchShot(address).then(developed), clip === this.clip));
      }
      this.loading = null;
    })();
    return this.loading;
  }

  addressAt(time) {
    return `${card.address(this.clip)}/frame?time=${time}&covered=${this.isCovered}`;
  }

  async attempt(work) {
    this.hasFailed = !(await attempt(this.own(".trouble"), work));
  }

  paint({ frame, picture }, isWanted) {
    if (isWanted) {
      const canvas = this.own("canvas");
      if (canvas.width !== picture.width || canvas.height !== picture.height) {
        Object.assign(canvas, { width: picture.width, height: picture.height });
        this.own(".stage").style.setProperty("--aspect", picture.width / picture.height);
      }
      canvas.getContext("2d", { alpha: false }).drawImage(picture, 0, 0);
      this.frame = frame;
      if (this.wanted === null) this.time = frame.time;
      this.length = Math.max(this.length, frame.next ?? frame.time);
      this.draw();
    }
    picture.close();
  }

  draw() {
    const { time } = this.frame;
    Object.assign(this.own("input"), { max: this.length, value: this.time, ariaValueText: inClip(time) });
    this.own(".time").textContent = `${inClip(time, 2)} / ${inClip(this.length, 0)}`;
    this.onFrame(this.frame);
    if (this.playing && !this.isMuted) this.sound.keepUp(card.address(this.clip), time);
    else this.sound.stop();
    if (this.subject && this.zoom > 1) this.centre(centreOf(this.subject));
  }

  /** Marks a part of the clip on the scrubber. */
  mark(from, to) {
    const [left, right] = [from, to].map((time) => 100 * Math.min(time / (this.length || 1), 1));
    Object.assign(this.own(".band").style, { left: `${left}%`, width: `${right - left}%` });
  }

  /** Pictures are then no larger than they are shown. */
  async play([from, to] = this.part, isFromStart = false) {
    if (!this.clip) return;
    this.halt();
    const width = () => Math.max(Math.round(this.own(".picture").offsetWidth * devicePixelRatio), LEAST_WIDTH);
    const reel = new Reel((time) => `${this.addressAt(time)}&width=${width()}`, from, to - BEFORE_S);
    this.playing = reel;
    this.own(".play").textContent = "Pause";
    while (this.loading) await this.loading;
    if (this.playing !== reel) return;
    if (!isFromStart && this.time >= from && (this.frame?.next ?? Infinity) <= reel.last) reel.next = this.frame.next;
    await this.attempt(async () => {
      for (let shot = await reel.take(); shot; shot = await reel.take()) this.paint(shot, this.playing === reel);
    });
    if (this.playing === reel) this.hasFailed ? this.halt() : this.pause();
  }

  halt() {
    this.playing?.stop();
    this.playing = null;
    this.sound.stop();
    this.own(".play").textContent = "Play";
  }

  /** The frame is fetched again, at its full size. */
  pause() {
    if (this.playing) this.seek(this.time);
  }

  middle() {
    const [stage, picture] = [".stage", ".picture"].map((name) => this.own(name).getBoundingClientRect());
    return [
      (stage.left + stage.width / 2 - picture.left) / picture.width,
      (stage.top + stage.height / 2 - picture.top) / picture.height,
    ];
  }

  centre([x, y]) {
    const [stage, picture] = [this.own(".stage"), this.own(".picture")];
    stage.scrollTo(x * picture.offsetWidth - stage.clientWidth / 2, y * picture.offsetHeight - stage.clientHeight / 2);
  }

  zoomBy(factor) {
    const middle = this.subject ? centreOf(this.subject) : this.middle();
    this.zoom = Math.min(Math.max(this.zoom * factor, 1), MOST_ZOOM);
    this.own(".stage").style.setProperty("--zoom", this.zoom);
    this.centre(middle);
  }
}
