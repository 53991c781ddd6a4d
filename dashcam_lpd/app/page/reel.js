import { request, Trouble } from "./server.js";

const [AHEAD, FIRST, MOST_LAG_S] = [8, 3, 0.25];
const now = () => performance.now() / 1000;

/** Gives what is known of the frame as soon as it is, and a promise of its picture. */
export async function fetchShot(address) {
  const response = await request(address);
  const picture = response
    .blob()
    .then(createImageBitmap)
    .catch(() => null);
  return { frame: JSON.parse(response.headers.get("X-Frame")), picture };
}

export async function developed({ frame, picture }) {
  const ready = await picture;
  if (!ready) throw new Trouble("The picture was cut short.");
  return { frame, picture: ready };
}

/**
 * A stretch of a clip, fetched a little ahead of the clock. If the computer cannot keep up, it passes over frames,
 * and slows down if that is not enough.
 */
export class Reel {
  shots = [];
  began = null;

  /** `addressAt` gives the address of the frame at a time. `last` is the last time that may be asked for. */
  constructor(addressAt, from, last) {
    Object.assign(this, { addressAt, next: from, last });
  }

  get time() {
    return this.began === null ? 0 : now() - this.began;
  }

  async fill() {
    if (this.isFilling) return;
    this.isFilling = true;
    try {
      while (this.next !== null && this.shots.length < AHEAD) {
        const shot = await fetchShot(this.addressAt(Math.max(this.next, Math.min(this.time, this.last))));
        if (this.next === null) return discard(shot);
        this.shots.push(shot);
        this.next = shot.frame.next <= this.last ? shot.frame.next : null;
      }
    } catch (error) {
      [this.failure, this.next] = [error, null];
    } finally {
      this.isFilling = false;
    }
  }

  /** Waits for the next frame that is due. Gives null at the end, or once it is stopped. */
  async take() {
    const { shots } = this;
    for (;;) {
      this.fill();
      await new Promise(requestAnimationFrame);
      if (!shots.length && this.next === null) return this.failure ? Promise.reject(this.failure) : null;
      if (this.began === null && shots.length < FIRST && this.next !== null) continue;
      const due = shots[0]?.frame.time ?? this.next;
      this.began = Math.max(this.began ?? now() - due, now() - due - MOST_LAG_S);
      if (!shots.length || due > this.time) continue;
      while (shots[2]?.frame.time <= this.time) discard(shots.shift());
      return developed(shots.shift());
    }
  }

  stop() {
    this.next = null;
    this.shots.splice(0).forEach(discard);
  }
}

function discard({ picture }) {
  picture.then((own) => own?.close());
}
