// What the user has chosen is held in one object. The controls and the list are both drawn from it.
const { rules, sightings, route } = JSON.parse(byId("data").textContent);
const UNDATED = "undated";
const FIELDS = ["search", "camera", "colour", "reading"];
const chosen = { search: "", camera: "", colour: "", reading: "", periods: [], ...history.state };

const momentView = new MomentView();
const cards = new Cards((seen) => momentView.show(seen));
const routeView = new RouteView(route, (seen) => momentView.show(seen));
const timeline = new Timeline(sightings, (period) => choosePeriods([...chosen.periods.filter((own) => `${own}` !== `${period}` && own !== UNDATED), period]));
const search = searcher(sightings.sort(inOrder), rules);
let [found, shown] = [[], []];

function fitsFields(seen) {
  const own = { camera: seen.camera, colour: seen.colour, reading: seen.text ? "read" : "unread" };
  return Object.entries(own).every(([field, value]) => !chosen[field] || chosen[field] === value);
}

function drawOverview() {
  const period = chosen.periods.at(-1);
  const undated = found.filter((seen) => seen.at === null).length;
  timeline.draw(found, period === UNDATED ? undefined : period);
  const whole = timeline.hasClock ? "Press a bar to narrow the time." : "No clip has a date, so they are laid end to end. Press a bar to narrow the time.";
  byId("period").textContent = period === UNDATED ? "Only clips with no date" : period ? `Only ${timeline.name(period)}` : whole;
  byId("period").classList.toggle("chosen", Boolean(period));
  byId("wider").hidden = chosen.periods.length < 2;
  byId("clear").hidden = !period;
  byId("undated").hidden = !undated || period === UNDATED;
  byId("undated").textContent = `${counted(undated, "sighting")} with no date`;
  routeView.draw(shown, shown.length < sightings.length);
}

function draw() {
  for (const field of FIELDS) if (byId(field).value !== chosen[field]) byId(field).value = chosen[field];
  const matches = search(chosen.search);
  const matchOf = new Map(matches?.map((match) => [sightings[match.number], match]));
  const period = chosen.periods.at(-1);
  found = (matches ? [...matchOf.keys()] : sightings).filter(fitsFields);
  shown = found.filter((seen) => !period || (period === UNDATED ? seen.at === null : isDuring(seen, period)));
  drawOverview();
  byId("count").textContent = `${counted(cards.show(shown, matchOf), "vehicle")}, ${counted(shown.length, "sighting")}`;
  const unread = sightings.filter((seen) => !seen.candidates.length).length;
  byId("unread").textContent = `No sure match. ${counted(unread, "plate")} could not be read at all.`;
  const colourless = sightings.filter((seen) => !seen.colour).length;
  byId("colourless").textContent = `This leaves out ${counted(colourless, "sighting")} with no known colour.`;
  byId("colourless").hidden = !chosen.colour || !colourless;
  byId("unsure").hidden = !matches || shown.some((seen) => matchOf.get(seen).certain);
}

function choose(changes) {
  Object.assign(chosen, changes);
  draw();
  scrollTo(0, 0);
  history.replaceState(chosen, "");
}

/** The control that was pressed is redrawn or hidden, so the focus is given to the nearest that is left. */
function choosePeriods(periods) {
  choose({ periods });
  (byId("timeline").querySelector(":enabled") ?? byId(periods.length ? "clear" : "search")).focus();
}

for (const field of ["camera", "colour"]) {
  const values = [...new Set(sightings.map((seen) => seen[field]))].filter(Boolean).sort();
  byId(field).append(...values.map((value) => new Option(value, value)));
  if (!values.includes(chosen[field])) chosen[field] = "";
  byId(field).hidden = !values.some((value) => sightings.some((seen) => seen[field] !== value));
}
for (const field of FIELDS) byId(field).oninput = () => choose({ [field]: byId(field).value });
byId("wider").onclick = () => choosePeriods(chosen.periods.slice(0, -1));
byId("clear").onclick = () => choosePeriods([]);
byId("undated").onclick = () => choosePeriods([UNDATED]);
byId("list-unread").onclick = () => {
  choose({ search: "", reading: "unread" });
  byId("reading").focus();
};

let drawnWidth = innerWidth;
new ResizeObserver(() => {
  document.documentElement.style.scrollPaddingTop = `${document.querySelector("header").offsetHeight + 8}px`;
  if (drawnWidth !== innerWidth) drawOverview();
  drawnWidth = innerWidth;
}).observe(document.querySelector("header"));
draw();
