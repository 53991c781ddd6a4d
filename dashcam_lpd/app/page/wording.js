import { onClock } from "../../commands/report/words.js";

const DAY = new Intl.DateTimeFormat("en-GB", {
  weekday: "short",
  day: "numeric",
  month: "short",
  year: "numeric",
  timeZone: "UTC",
});

export const dayName = (seconds) => DAY.format(seconds * 1000).replace(",", "");
export const hoursOf = ({ start, end }) => [start, end + 59].map((at) => onClock(at).slice(11, 16)).join(" – ");

export function timeLeft(seconds) {
  if (seconds === null) return "";
  if (seconds < 55) return `about ${Math.max(5, Math.ceil(seconds / 5) * 5)} s left`;
  return seconds < 5400
    ? `about ${Math.round(seconds / 60)} min left`
    : `about ${Math.round(seconds / 3600)} hours left`;
}

/** A screen reader speaks a status whenever it is written, changed or not. */
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
