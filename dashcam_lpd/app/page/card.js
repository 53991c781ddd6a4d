// What the page knows of the open card. Every view draws from it, and listens for its changes.
import { ask } from "./server.js";

export const [SKIM, FULL] = [2, 3];
const STOP_S = 180; // a longer one ends a drive

/** Newest first. Clips with no date come last, as one drive with no start. */
function drivesOf(clips) {
  const drives = [];
  for (const clip of clips.filter((own) => own.start !== null).sort((a, b) => a.start - b.start)) {
    if (!(clip.start <= drives.at(-1)?.end + STOP_S)) drives.push({ start: clip.start, end: clip.end, clips: [] });
    drives.at(-1).clips.push(clip);
    drives.at(-1).end = Math.max(drives.at(-1).end, clip.end);
  }
  const undated = clips.filter((clip) => clip.start === null);
  return drives.reverse().concat(undated.length ? { start: null, clips: undated } : []);
}

class Card extends EventTarget {
  serial = 0;
  revision = 0;
  clips = [];
  errands = [];
  /** Those that show a clip, which the server then keeps open. */
  players = new Set();
  latest = Promise.resolve();

  /** `opened`, `listed` with the clips that have changed, `replugged` or `polled`. */
  on(kind, listener) {
    this.addEventListener(kind, (event) => listener(event.detail));
  }

  address(clip) {
    return `cards/${this.serial}/clips/${clip.number}`;
  }

  /** Answers are taken in the order of their questions. */
  poll() {
    const next = async () => {
      const isWatching = this.players.size > 0 && !document.hidden;
      this.take(await ask(`state?serial=${this.serial}&since=${this.revision}&is_watching=${isWatching}`));
    };
    this.latest = this.latest.then(next, next);
    return this.latest;
  }

  take({ card, listings = [], ...state }) {
    const tell = (kind, detail) => this.dispatchEvent(new CustomEvent(kind, { detail }));
    const isBack = this.unplugged && !state.unplugged;
    Object.assign(this, state);
    if (card) {
      const nothing = { depth: 0, entries: [], drawn: [], route: [], trouble: "" };
      const clips = card.recordings.map((recording, number) => ({ ...recording, ...nothing, number }));
      Object.assign(this, { name: card.name || card.path, path: card.path, clips, drives: drivesOf(clips) });
    }
    for (const listing of listings) {
      for (const seen of listing.entries) seen.clip = this.clips[listing.clip];
      Object.assign(this.clips[listing.clip], listing);
    }
    if (card) tell("opened");
    if (card || listings.length)
      tell(
        "listed",
        listings.map((listing) => this.clips[listing.clip]),
      );
    if (isBack) tell("replugged");
    tell("polled");
  }
}

export const card = new Card();
