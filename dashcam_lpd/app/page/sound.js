import { request } from "./server.js";

const [RATE, STRETCH_S, SPARE_S, MOST_DRIFT_S] = [24000, 20, 1, 0.3];

/** A clip's sound, fetched a stretch at a time and kept in step with the pictures. */
export class Sound {
  stretches = new Map();

  /** For each frame that is played. `address` is the clip's. */
  keepUp(address, time) {
    this.context ??= new AudioContext();
    const number = Math.floor(time / STRETCH_S);
    const wanted = [number, number + 1].map(
      (own) => `${address}/sound?start=${own * STRETCH_S}&seconds=${STRETCH_S + SPARE_S}`,
    );
    this.stretches = new Map(wanted.map((path) => [path, this.stretches.get(path) ?? this.fetch(path)]));
    const { buffer } = this.stretches.get(wanted[0]);
    const origin = this.context.currentTime - time;
    if (!buffer || (this.source?.buffer === buffer && Math.abs(origin - this.origin) < MOST_DRIFT_S)) return;
    this.stop();
    Object.assign(this, { origin, source: new AudioBufferSourceNode(this.context, { buffer }) });
    this.source.connect(this.context.destination);
    this.source.start(0, time % STRETCH_S);
  }

  stop() {
    this.source?.stop();
    this.source = null;
  }

  /** The buffer comes later. If it fails the pictures do too, and they say why. */
  fetch(path) {
    const stretch = {};
    const fill = (bytes) => {
      if (!bytes.byteLength) return;
      stretch.buffer = new AudioBuffer({ length: bytes.byteLength / 2, sampleRate: RATE });
      stretch.buffer.copyToChannel(
        Float32Array.from(new Int16Array(bytes), (sample) => sample / 32768),
        0,
      );
    };
    request(path)
      .then((response) => response.arrayBuffer())
      .then(fill, () => {});
    return stretch;
  }
}
