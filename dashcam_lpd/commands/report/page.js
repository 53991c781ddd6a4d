// Every name and text is put in the page through textContent, so none can become markup.
const { rules, clips, sightings } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const PAGE = 60;
const BINS = 60;

const percent = (share) => `${Math.round(share * 100)}%`;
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
for (const seen of sightings) seen.at = hasClock ? seen.clock : starts[seen.clip] + seen.time;
sightings.sort((a, b) => a.at - b.at || a.id - b.id);
const first = sightings[0];
const last = sightings.at(-1);
for (const seen of sightings) {
  seen.bin = Math.min(BINS - 1, Math.floor(((seen.at - first.at) / (last.at - first.at || 1)) * BINS));
}

let groups = [];
let chosenBin = null;

const search = searcher(sightings, rules);
let matchOf = new Map();

function filter() {
  const matches = search(byId("search").value);
  matchOf = new Map(matches?.map((match) => [sightings[match.number], match]));
  const camera = byId("camera").value;
  const found = (matches ? [...matchOf.keys()] : sightings).filter((seen) => !camera || seen.camera === camera);
  drawTimeline(found);
  const shown = found.filter((seen) => chosenBin === null || seen.bin === chosenBin);
  // Only characters that plate fonts draw alike are merged: B and 8 may well be two cars.
  const byPlate = new Map();
  for (const seen of shown) {
    const key = fold(seen.text) || seen.id;
    if (!byPlate.has(key)) byPlate.set(key, []);
    byPlate.get(key).push(seen);
  }
  groups = [...byPlate.values()];
  byId("count").textContent = `${counted(groups.length, "vehicle")}, ${counted(shown.length, "sighting")}`;
  const unread = sightings.filter((seen) => !seen.candidates.length).length;
  byId("unread").textContent = `No sure match. ${counted(unread, "plate")} could not be read at all.`;
  byId("unread").hidden = !matches || matches.some((match) => match.certain);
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
  group.sort((a, b) => a.at - b.at || a.id - b.id);
  const chance = (seen) => seen.candidates[0]?.[1] ?? 0;
  const best = group.reduce((a, b) => (chance(b) > chance(a) ? b : a));
  const [first, ...others] = best.candidates;
  const match = matchOf.get(best);
  const node = byId("card").content.cloneNode(true);
  node.querySelector(".vehicle").src = picture(best, "vehicle");
  node.querySelector(".plate").src = picture(best, "plate");
  node.querySelector(".pictures").onclick = () => showMoment(best);
  node.querySelector(".text").textContent = best.text || (first ? `${first[0]}?` : "Not readable");
  node.querySelector(".text").classList.toggle("unread", !first);
  node.querySelector(".text").classList.toggle("doubtful", !best.text);
  node.querySelector("small").textContent = first ? `${percent(first[1])} ${best.text ? "sure" : "likely"}` : "";
  const listed = others.filter(([text, share]) => share >= 0.01 || text === match?.text);
  node.querySelector(".others").textContent = listed.length ? `Or ${listed.map(([text, share]) => `${text} ${percent(share)}`).join(", ")}` : "";
  node.querySelector(".uncertain").hidden = !match || match.certain;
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
  byId("stacked").src = picture(seen, "stacked");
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
