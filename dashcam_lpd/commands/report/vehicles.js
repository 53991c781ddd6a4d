import { Cards } from "./cards.js";
import { RouteView } from "./route.js";
import { searcher } from "./search.js";
import { inOrder, isDuring, Timeline } from "./timeline.js";
import { byId, counted } from "./words.js";

export const UNDATED = "undated";
const FIELDS = ["search", "camera", "colour", "reading"];
const NO_CHOICE = { search: "", camera: "", colour: "", reading: "", periods: [] };

/** The list of the report and of the app. Its controls and its cards are both drawn from `chosen`. */
export class VehicleList {
  constructor({ rules, onSighting, onChosen = () => {}, isNewestFirst = false }) {
    Object.assign(this, { rules, onChosen, isNewestFirst, chosen: { ...NO_CHOICE, ...history.state } });
    this.cards = new Cards(onSighting);
    this.routeView = new RouteView(onSighting);
    this.timeline = new Timeline((period) => {
      const wider = this.chosen.periods.filter((own) => `${own}` !== `${period}` && own !== UNDATED);
      this.choosePeriods([...wider, period]);
    });
    for (const field of FIELDS) byId(field).oninput = () => this.choose({ [field]: byId(field).value });
    byId("wider").onclick = () => this.choosePeriods(this.chosen.periods.slice(0, -1));
    byId("clear").onclick = () => this.choosePeriods([]);
    byId("undated").onclick = () => this.choosePeriods([UNDATED]);
    byId("list-unread").onclick = () => {
      this.choose({ search: "", reading: "unread" });
      byId("reading").focus();
    };
    const header = byId("search").closest("header");
    let drawnWidth = header.offsetWidth;
    new ResizeObserver(() => {
      document.documentElement.style.scrollPaddingTop = `${header.offsetHeight + 8}px`;
      if (this.sightings && drawnWidth !== header.offsetWidth) this.drawOverview();
      drawnWidth = header.offsetWidth;
    }).observe(header);
  }

  get period() {
    return this.chosen.periods.at(-1);
  }

  /** It may be called again as more are found. `footage` and `cameras` are those known besides the sightings'. */
  show(sightings, route, footage = [], cameras = []) {
    this.timeline.take(sightings, footage);
    sightings.sort(inOrder);
    if (this.isNewestFirst && this.timeline.hasClock) sightings.sort((a, b) => b.at - a.at);
    Object.assign(this, { sightings, route, finder: null });
    this.offer("camera", cameras);
    this.offer("colour", []);
    this.draw(true);
  }

  offer(field, known) {
    const all = new Set([...known, ...this.sightings.map((seen) => seen[field])]);
    const values = [...all].filter(Boolean).sort();
    const [any, ...offered] = byId(field).options;
    if (`${offered.map((option) => option.value)}` !== `${values}`) {
      byId(field).replaceChildren(any, ...values.map((value) => new Option(value, value)));
    }
    if (!values.includes(this.chosen[field])) this.chosen[field] = "";
    byId(field).hidden = all.size < 2;
  }

  search(query) {
    if (!query) return null;
    this.finder ??= searcher(this.sightings, this.rules);
    return this.finder(query);
  }

  choose(changes = NO_CHOICE) {
    Object.assign(this.chosen, changes);
    this.draw(false);
    scrollTo(0, 0);
    history.replaceState(this.chosen, "");
    this.onChosen();
  }

  /** The control that was pressed is redrawn or hidden, so the focus is given to the nearest that is left. */
  choosePeriods(periods) {
    this.choose({ periods });
    (byId("timeline").querySelector(":enabled") ?? byId(periods.length ? "clear" : "search")).focus();
  }

  fitsFields(seen) {
    const { camera, colour, reading } = this.chosen;
    const isRight = !reading || reading === (seen.text ? "read" : "unread");
    return isRight && (!camera || camera === seen.camera) && (!colour || colour === seen.colour);
  }

  draw(isUpdate) {
    const { chosen, sightings, period } = this;
    for (const field of FIELDS) if (byId(field).value !== chosen[field]) byId(field).value = chosen[field];
    const matches = this.search(chosen.search);
    const matchOf = new Map(matches?.map((match) => [sightings[match.number], match]));
    this.found = (matches ? [...matchOf.keys()] : sightings).filter((seen) => this.fitsFields(seen));
    this.shown = this.found.filter(
      (seen) => !period || (period === UNDATED ? seen.at === null : isDuring(seen, period)),
    );
    this.drawOverview();
    const vehicles = this.cards.show(this.shown, matchOf, isUpdate);
    byId("count").textContent = `${counted(vehicles, "vehicle")}, ${counted(this.shown.length, "sighting")}`;
    const unread = sightings.filter((seen) => !seen.candidates.length).length;
    byId("unread").textContent = `No sure match. ${counted(unread, "plate")} could not be read at all.`;
    const colourless = sightings.filter((seen) => !seen.colour).length;
    byId("colourless").textContent = `This leaves out ${counted(colourless, "sighting")} with no known colour.`;
    byId("colourless").hidden = !chosen.colour || !colourless;
    byId("unsure").hidden = !matches || this.shown.some((seen) => matchOf.get(seen).certain);
  }

  drawOverview() {
    const { period, timeline } = this;
    const undated = this.found.filter((seen) => seen.at === null).length;
    timeline.draw(this.found, period === UNDATED ? undefined : period);
    const whole = `${timeline.hasClock ? "" : "No clip has a date, so they are laid end to end. "}Press a bar to narrow the time.`;
    byId("period").textContent =
      period === UNDATED ? "Only clips with no date" : period ? `Only ${timeline.name(period)}` : whole;
    byId("period").classList.toggle("chosen", Boolean(period));
    byId("wider").hidden = this.chosen.periods.length < 2;
    byId("clear").hidden = !period;
    byId("undated").hidden = !undated || period === UNDATED;
    byId("undated").textContent = `${counted(undated, "sighting")} with no date`;
    this.routeView.draw(this.route, this.shown, this.shown.length < this.sightings.length);
  }
}
