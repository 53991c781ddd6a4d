// A box is [left, top, width, height], in shares of the picture.
const [LEAST_PX, KEY_PX, SETTLED_MS] = [5, 4, 500];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const between = (least, value, most) => Math.min(Math.max(value, least), most);

export const centreOf = ([left, top, width, height]) => [left + width / 2, top + height / 2];

export function place(node, box) {
  const [left, top, width, height] = box.map((share) => `${share * 100}%`);
  Object.assign(node.style, { left, top, width, height });
  node.box = box;
}

/** Calls `onMove` with the way from where the pointer went down, and at the end `onEnd` with whether it moved. */
function follow(down, picture, onMove, onEnd) {
  const { width, height } = picture.getBoundingClientRect();
  const listening = new AbortController();
  let hasMoved = false;
  const listen = (kind, listener) => addEventListener(kind, listener, { signal: listening.signal });
  listen("pointermove", ({ clientX, clientY }) => {
    const [across, downwards] = [clientX - down.clientX, clientY - down.clientY];
    hasMoved ||= Math.hypot(across, downwards) >= LEAST_PX;
    if (hasMoved) onMove(across / width, downwards / height);
  });
  for (const kind of ["pointerup", "pointercancel"]) {
    listen(kind, () => {
      listening.abort();
      onEnd(hasMoved);
    });
  }
}

/** Dragging on the picture shows `node` as a box. `onEnd` gets the box, or null if it is too small to be meant. */
export function drawable(picture, node, { onStart, onEnd }) {
  picture.addEventListener("pointerdown", (down) => {
    if (down.button || down.target.closest("button") || !onStart()) return;
    const { left, top, width, height } = picture.getBoundingClientRect();
    const [x, y] = [(down.clientX - left) / width, (down.clientY - top) / height];
    const onMove = (across, downwards) => {
      const [toX, toY] = [between(0, x + across, 1), between(0, y + downwards, 1)];
      place(node, [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)]);
      node.hidden = false;
    };
    const isMeant = () => Math.min(node.box[2] * width, node.box[3] * height) >= LEAST_PX;
    follow(down, picture, onMove, (hasMoved) => onEnd(hasMoved && isMeant() ? node.box : null));
  });
}

/** The box is moved by dragging or the arrow keys, and sized by its handle or with Shift. */
export function adjustable(picture, node, { onStart = () => {}, onAdjusted = () => {}, onPress }) {
  const changed = ([left, top, width, height], across, down, isSizing) => {
    const least = LEAST_PX / picture.offsetWidth;
    if (isSizing) return [left, top, between(least, width + across, 2), between(least, height + down, 2)];
    const [x, y] = [between(least - width, left + across, 1 - least), between(least - height, top + down, 1 - least)];
    return [x, y, width, height];
  };
  let timer = null;
  const finish = () => {
    clearTimeout(timer);
    [timer, node.isHeld] = [null, false];
    onAdjusted(node.box);
  };
  // Whatever the user does next, such as going to another frame, comes after a change that the keys have made.
  const settle = () => timer && finish();
  node.onblur = settle;
  // With the focus, the box would take the arrow keys from the player.
  node.onmousedown = (event) => event.preventDefault();
  node.onclick = (event) => event.detail || onPress(); // one that no pointer made
  node.onpointerdown = (down) => {
    if (down.button) return;
    const [box, isSizing] = [node.box, down.target !== node];
    onStart();
    node.isHeld = true;
    follow(
      down,
      picture,
      (across, downwards) => place(node, changed(box, across, downwards, isSizing)),
      (hasMoved) => {
        node.isHeld = false;
        if (hasMoved) finish();
        else onPress();
      },
    );
  };
  node.onkeydown = (event) => {
    if (!ARROWS[event.key] && event.key !== "Shift") settle();
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    onStart();
    const [across, down] = ARROWS[event.key].map((step) => step * KEY_PX * (event.repeat ? 3 : 1));
    place(node, changed(node.box, across / picture.offsetWidth, down / picture.offsetHeight, event.shiftKey));
    node.isHeld = true;
    clearTimeout(timer);
    timer = setTimeout(finish, SETTLED_MS);
  };
  node.append(Object.assign(document.createElement("i"), { className: "handle" }));
}
