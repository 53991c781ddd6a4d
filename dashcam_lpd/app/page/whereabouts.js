import { fitted, mapAddress } from "../../commands/report/route.js";
import { byId, listed, onClock, placeInWords } from "../../commands/report/words.js";
import { dayName } from "./wording.js";

const NEAR_S = 2.5;

/** When and where a frame was taken. A fix is [time, place]. */
export function drawWhereabouts(clip, facts, time, timeNote) {
  const clock = clip.start === null ? null : clip.start + (facts?.isTimeLapse ? 0 : time);
  byId("clock").textContent = clock === null ? "No date" : `${dayName(clock)}, ${onClock(clock).slice(11)}`;
  byId("origin").textContent = listed(
    clip.camera && `${clip.camera} camera`,
    clip.name,
    timeNote,
    facts?.isTimeLapse && "a time-lapse, which began then",
  );
  const fixes = facts?.fixes ?? [];
  const [at, place] = fixes.reduce(
    (best, fix) => (Math.abs(fix[0] - time) < Math.abs(best[0] - time) ? fix : best),
    [Infinity],
  );
  byId("place").hidden = Math.abs(at - time) > NEAR_S;
  if (byId("place").hidden) return;
  const places = fixes.map((fix) => fix[1]);
  const [toPixels] = fitted(places, 240, 96);
  const [line, dot] = byId("sketch").children;
  line.setAttribute("d", `M${places.map(toPixels).join("L")}`);
  dot.setAttribute("transform", `translate(${toPixels(place)})`);
  byId("position").textContent = placeInWords(place);
  byId("map").href = mapAddress(place);
}
