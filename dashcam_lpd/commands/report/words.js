// Every name and text is put in the page through textContent, so none can become markup.
const byId = (id) => document.getElementById(id);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const picture = (seen, kind) => `pictures/${seen.key}_${kind}.jpg`;

const percent = (share) => `${Math.round(share * 100)}%`;
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const listed = (...parts) => parts.filter(Boolean).join(" · ");
const onClock = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
const when = (spot) => (spot.clock === null ? `at ${inClip(spot.time)}` : onClock(spot.clock));

function inClip(seconds, decimals = 1) {
  const rounded = Number(seconds.toFixed(decimals));
  return `${Math.floor(rounded / 60)}:${rounded % 60 < 10 ? "0" : ""}${(rounded % 60).toFixed(decimals)}`;
}
