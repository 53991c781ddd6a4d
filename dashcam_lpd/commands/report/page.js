"use strict";
// Every name and text is put in the page through textContent, so none can become markup.
const { lookAlikes, clips, sightings } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const PAGE = 60;
const BINS = 60;

const fold = (text) => text.replace(/./g, (character) => lookAlikes[character] ?? character);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const inClip = (seconds) => `${Math.floor(seconds / 60)}:${(Math.floor(seconds * 10) / 10 % 60).toFixed(1).padStart(4, "0")}`;
const onClock = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
const when = (seen) => (seen.clock === null ? `at ${inClip(seen.time)}` : onClock(seen.clock));
const picture = (seen, kind) => `pictures/${seen.id}_${kind}.jpg`;

// Without a clock for every clip, the timeline lays the clips end to end.
const hasClock = sightings.every((seen) => seen.clock !== null);
const lengths = clips.map(() => 0);
for (const seen of sightings) lengths[seen.clip] = Math.max(lengths[seen.clip], seen.time + seen.duration);
let elapsed = 0;
const starts = lengths.map((length) => (elapsed += length) - length);
for (const seen of sightings) {
  seen.at = hasClock ? seen.clock : starts[seen.clip] + seen.time;
  seen.folded = fold(seen.text);
}
sightings.sort((a, b) => a.at - b.at || a.id - b.id);
const first = sightings[0];
const last = sightings.at(-1);
for (const seen of sightings) {
  seen.bin = Math.min(BINS - 1, Math.floor(((seen.at - first.at) / (last.at - first.at || 1)) * BINS));
}

let groups = [];
let chosenBin = null;

/** Whether the parts of a query, which were split at its stars, occur in the text in order. */
function matches(text, parts) {
  let from = 0;
  return parts.every((part) => {
    const found = part.exec(text.slice(from));
    from += found ? found.index + found[0].length : 0;
    return found;
  });
}

function filter() {
  const query = fold(byId("search").value.toUpperCase().replace(/[^\p{L}0-9*?]/gu, ""));
  const parts = query.split("*").map((part) => new RegExp(part.replaceAll("?", ".")));
  const camera = byId("camera").value;
  const found = sightings.filter(
    (seen) => (!camera || seen.camera === camera) && (!query || (seen.text && matches(seen.folded, parts))),
  );
  drawTimeline(found);
  const shown = found.filter((seen) => chosenBin === null || seen.bin === chosenBin);
  // Only characters that plate fonts draw alike are merged: B and 8 may well be two cars.
  const byPlate = new Map();
  for (const seen of shown) {
    const key = seen.text.replaceAll("O", "0").replaceAll("I", "1") || seen.id;
    if (!byPlate.has(key)) byPlate.set(key, []);
    byPlate.get(key).push(seen);
  }
  groups = [...byPlate.values()];
  byId("count").textContent = `${counted(groups.length, "vehicle")}, ${counted(shown.length, "sighting")}`;
  byId("cards").replaceChildren();
  showMore();
}

function drawTimeline(found) {
  const bins = Array.from({ length: BINS }, () => []);
  for (const seen of found) bins[seen.bin].push(seen);
  const tallest = Math.max(1, ...bins.map((bin) => bin.length));
  bars.forEach((bar, number) => {
    const bin = bins[number];
    bar.style.setProperty("--height", `${bin.length ? 12 + (88 * bin.length) / tallest : 0}%`);
    bar.disabled = !bin.length && chosenBin !== number;
    bar.title = bin.length ? `${counted(bin.length, "sighting")}, ${when(bin[0])}` : "No sightings";
    bar.setAttribute("aria-pressed", chosenBin === number);
  });
}

function showMore() {
  const shown = byId("cards").childElementCount;
  byId("cards").append(...groups.slice(shown, shown + PAGE).map(card));
  byId("more").hidden = shown + PAGE >= groups.length;
}

function card(group) {
  const best = group.reduce((a, b) => (b.confidence > a.confidence ? b : a));
  const node = byId("card").content.cloneNode(true);
  node.querySelector(".vehicle").src = picture(best, "vehicle");
  node.querySelector(".plate").src = picture(best, "plate");
  node.querySelector(".pictures").onclick = () => showMoment(best);
  node.querySelector(".text").textContent = best.text || "Not readable";
  node.querySelector(".text").classList.toggle("unread", !best.text);
  node.querySelector("small").textContent = best.text && `${Math.round(best.confidence * 100)}% sure`;
  for (const seen of group) {
    const button = document.createElement("button");
    const detail = document.createElement("span");
    detail.textContent = [`#${seen.id}`, seen.camera, clips[seen.clip].name, seen.timeNote].filter(Boolean).join(" · ");
    button.append(`${when(seen)} for ${seen.duration.toFixed(1)} s`, detail);
    button.onclick = () => showMoment(seen);
    node.querySelector("ul").appendChild(document.createElement("li")).append(button);
  }
  return node;
}

function showMoment(seen) {
  const clip = clips[seen.moment.clip];
  const [left, top, width, height] = seen.moment.box.map((share) => `${share * 100}%`);
  byId("title").textContent = seen.text || `#${seen.id}`;
  byId("scene").querySelector("img").src = picture(seen, "scene");
  Object.assign(byId("box").style, { left, top, width, height });
  byId("where").textContent = `${clip.name} at ${inClip(seen.moment.time)}.`;
  byId("original").href = `${clip.address}#t=${seen.moment.time}`;
  byId("moment").showModal();
}

const bars = Array.from({ length: BINS }, (_, number) => {
  const bar = byId("timeline").appendChild(document.createElement("button"));
  bar.onclick = () => {
    chosenBin = chosenBin === number ? null : number;
    filter();
  };
  return bar;
});
for (const [id, seen] of first ? [["from", first], ["to", last]] : []) {
  byId(id).textContent = hasClock ? when(seen) : `${clips[seen.clip].name} at ${inClip(seen.time)}`;
}
const cameras = [...new Set(sightings.map((seen) => seen.camera))].filter(Boolean);
byId("camera").append(...cameras.map((name) => new Option(name, name)));
byId("camera").hidden = cameras.length < 2;
byId("search").oninput = byId("camera").onchange = () => {
  chosenBin = null;
  filter();
};
byId("more").onclick = showMore;
byId("moment").onclick = (event) => event.target === byId("moment") && byId("moment").close();
filter();
