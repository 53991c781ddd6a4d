import { arrange, byId, counted, element, inClip, onClock } from "./words.js";

// A period is [from, to) in seconds. Pressing a bar chooses its period, which then fills the timeline.
const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const STEPS = [1, 2, 5, 10, 15, 30]
  .flatMap((count) => [count, count * MINUTE])
  .sort((a, b) => a - b)
  .concat(
    [1, 2, 3, 6, 12].map((count) => count * HOUR),
    [1, 2, 7, 14, 28, 91, 364].map((count) => count * DAY),
  );
const [BAR_PX, TICK_PX] = [24, 90];

/** Gives each sighting its `at`: on the clock, or null if it has none. If none has, the clips are laid end to end. */
function placeInTime(sightings, hasClock) {
  const starts = new Map();
  for (const { first, duration } of sightings)
    starts.set(first.clip, Math.max(starts.get(first.clip) ?? 0, first.time + duration));
  let elapsed = 0;
  for (const [clip, length] of starts) {
    starts.set(clip, elapsed);
    elapsed += length;
  }
  for (const seen of sightings) {
    seen.endToEnd = starts.get(seen.first.clip) + seen.first.time;
    seen.at = hasClock ? seen.first.clock : seen.endToEnd;
  }
}

export const inOrder = (a, b) =>
  (a.at === null) - (b.at === null) || a.at - b.at || a.endToEnd - b.endToEnd || a.id - b.id;
export const isDuring = (seen, [from, to]) => seen.at !== null && seen.at < to && seen.at + seen.duration >= from;

export class Timeline {
  constructor(onChoice) {
    this.onChoice = onChoice;
  }

  /** `footage` is the periods in which there are recordings. They can be chosen even if they have no sighting. */
  take(sightings, footage) {
    this.footage = footage;
    this.hasClock = footage.length > 0 || sightings.some((seen) => seen.first.clock !== null);
    placeInTime(sightings, this.hasClock);
    const periods = sightings
      .filter((seen) => seen.at !== null)
      .map((seen) => [seen.at, seen.at + seen.duration + 0.01]);
    this.whole = periods
      .concat(footage)
      .reduce(([from, to], own) => [Math.min(from, own[0]), Math.max(to, own[1])], [Infinity, -Infinity]);
  }

  name([from, to]) {
    if (!this.hasClock) return `${inClip(from, 0)} to ${inClip(to, 0)}`;
    const [start, end] = [from, to].map(onClock);
    return `${start} to ${start.slice(0, 10) === end.slice(0, 10) ? end.slice(11) : end}`;
  }

  draw(found, chosen) {
    const [from, to] = chosen ?? this.whole;
    const width = byId("timeline").clientWidth;
    if (!(from < to && width)) {
      for (const id of ["timeline", "axis"]) byId(id).replaceChildren();
      return;
    }
    // Whole periods are cut from their own start, so that no bar reaches outside them.
    const startOf = (step) => (chosen ? from : Math.floor(from / step) * step);
    const barsOf = (step) => Math.ceil((to - startOf(step)) / step);
    const most = Math.max(2, Math.floor(width / BAR_PX));
    const step = STEPS.find((own) => barsOf(own) <= most) ?? Math.ceil((to - from) / (most - 1) / DAY) * DAY;
    const start = startOf(step);
    const counts = new Array(barsOf(step)).fill(0);
    for (const seen of found.filter((own) => isDuring(own, [from, to]))) {
      const [first, last] = [seen.at, seen.at + seen.duration].map((at) => Math.floor((at - start) / step));
      for (let bar = Math.max(first, 0); bar <= Math.min(last, counts.length - 1); bar++) counts[bar]++;
    }
    const periods = counts.map((_, bar) => [
      start + bar * step,
      Math.min(start + (bar + 1) * step, chosen ? to : Infinity),
    ]);
    const tallest = Math.max(1, ...counts);
    const bars = counts.map((_, bar) => byId("timeline").children[bar] ?? element("button", { type: "button" }));
    for (const [bar, node] of bars.entries()) this.fill(node, periods[bar], counts[bar], tallest);
    arrange(byId("timeline"), bars);
    this.drawTicks(
      periods.map(([at]) => at),
      step,
      width / counts.length,
    );
  }

  fill(bar, period, count, tallest) {
    const title = `${counted(count, "sighting")}, ${this.name(period)}`;
    const isRecorded = this.footage.some(([from, to]) => from < period[1] && to > period[0]);
    Object.assign(bar, { title, disabled: !count && !isRecorded, onclick: () => this.onChoice(period) });
    bar.style.setProperty("--height", `${count ? 12 + (88 * count) / tallest : 4 * isRecorded}%`);
  }

  drawTicks(starts, step, barPx) {
    const apart = Math.ceil(TICK_PX / barPx);
    const round = STEPS.find((own) => own >= apart * step && own % step === 0);
    const onRound = starts.filter((at) => round && at % round === 0);
    const ticks = onRound.length > 1 ? onRound : starts.filter((_, bar) => bar % apart === 0);
    let shownDate = "";
    byId("axis").replaceChildren(
      ...ticks
        .filter((at, number) => !number || ((starts.at(-1) + step - at) / step) * barPx >= TICK_PX * 0.8)
        .map((at) => {
          const [date, time] = onClock(at).split(" ");
          const lines = this.hasClock
            ? [step < DAY && time.slice(0, step < MINUTE ? 8 : 5), date !== shownDate && date]
            : [inClip(at, 0)];
          shownDate = date;
          const tick = element("span", { textContent: lines.filter(Boolean).join("\n") });
          tick.style.left = `${(100 * (at - starts[0])) / step / starts.length}%`;
          return tick;
        }),
    );
  }
}
