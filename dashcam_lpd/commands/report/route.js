import { byId, listed, when } from "./words.js";

// The route is drawn from its own points, with no map. A place is [latitude, longitude, speed].
const METRES_A_DEGREE = 111195;
const [LEAST_VIEW_M, ROUTE_MARGIN_PX, DOT_PX] = [300, 28, 12];

export const placeOf = (seen) => (seen.best ?? seen.first).position ?? seen.first.position;
export const mapAddress = ([latitude, longitude]) =>
  `https://www.openstreetmap.org/?mlat=${latitude}&mlon=${longitude}#map=17/${latitude}/${longitude}`;

function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

/** A function from a place to pixels, under which all the places fit; and how many metres a pixel then is. */
export function fitted(places, width, height) {
  const [latitude, longitude] = places[0];
  const flat = (place) => [
    (((place[1] - longitude + 540) % 360) - 180) * Math.cos((latitude * Math.PI) / 180),
    latitude - place[0],
  ];
  const points = places.map(flat);
  const [[left, right], [top, bottom]] = [0, 1].map((axis) =>
    points.reduce(([least, most], point) => [Math.min(least, point[axis]), Math.max(most, point[axis])], [0, 0]),
  );
  const degrees = Math.max(
    (right - left) / (width - 2 * ROUTE_MARGIN_PX),
    Math.max(bottom - top, LEAST_VIEW_M / METRES_A_DEGREE) / (height - 2 * ROUTE_MARGIN_PX),
  );
  const toPixels = (place) => {
    const [x, y] = flat(place);
    return [width / 2 + (x - (left + right) / 2) / degrees, height / 2 + (y - (top + bottom) / 2) / degrees];
  };
  return [toPixels, degrees * METRES_A_DEGREE];
}

export class RouteView {
  constructor(onChoice) {
    this.onChoice = onChoice;
  }

  /** The view closes in on the sightings if they are a choice from the whole. */
  draw(lines, sightings, isNarrowed) {
    const placed = sightings.filter(placeOf);
    const places = [...placed.map(placeOf), ...(isNarrowed && placed.length ? [] : lines.flat())];
    byId("route").hidden = !places.length;
    if (!places.length) return;
    const { width, height } = byId("drawing").getBoundingClientRect();
    if (!width) return;
    const [toPixels, metresAPixel] = fitted(places, width, height);
    const path = lines.map(
      (line) => `M${line.map((place) => toPixels(place).map((value) => value.toFixed(1))).join("L")}`,
    );
    // Of the sightings that would lie on one another, the first stands for all.
    const byCell = new Map(
      placed
        .toReversed()
        .map((seen) => [`${toPixels(placeOf(seen)).map((value) => Math.round(value / DOT_PX))}`, seen]),
    );
    byId("drawing").replaceChildren(
      shape("path", { d: path.join("") }),
      ...[...byCell.values()].map((seen) => this.dot(seen, toPixels(placeOf(seen)))),
    );
    const power = 10 ** Math.floor(Math.log10(120 * metresAPixel));
    const metres = power * [5, 2, 1].find((count) => count * power <= 120 * metresAPixel);
    byId("scale").textContent = metres < 1000 ? `${metres} m` : `${metres / 1000} km`;
    byId("scale").style.width = `${metres / metresAPixel}px`;
    byId("route-map").href = mapAddress(places[0]);
  }

  dot(seen, [cx, cy]) {
    const dot = shape("circle", { cx, cy, r: DOT_PX / 2 });
    dot.appendChild(shape("title", {})).textContent = listed(seen.text || `#${seen.id}`, when(seen.first));
    dot.onclick = () => this.onChoice(seen);
    return dot;
  }
}
