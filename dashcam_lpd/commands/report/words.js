// Every name and text is put in the page through textContent, so none can become markup.
export const byId = (id) => document.getElementById(id);
export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const picture = (seen, kind) => `pictures/${seen.key}_${kind}.jpg`;

export const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const listed = (...parts) => parts.filter(Boolean).join(" · ");
export const onClock = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
export const when = (spot) => (spot.clock === null ? `at ${inClip(spot.time)}` : onClock(spot.clock));

export function inClip(seconds, decimals = 1) {
  const rounded = Number(seconds.toFixed(decimals));
  return `${Math.floor(rounded / 60)}:${rounded % 60 < 10 ? "0" : ""}${(rounded % 60).toFixed(decimals)}`;
}

export const placeInWords = ([latitude, longitude, speed]) =>
  listed(
    `${latitude.toFixed(5)}, ${longitude.toFixed(5)}`,
    speed !== null && `the camera at ${Math.round(speed)} km/h`,
  );

/** As `replaceChildren`, but a node that stays is not taken out, and so keeps the focus and a click that has begun. */
export function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const node of nodes) {
    if (node === next) next = next.nextElementSibling;
    else parent.insertBefore(node, next);
  }
}
