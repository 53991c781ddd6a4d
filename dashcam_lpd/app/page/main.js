// Which view is shown is kept in the address's fragment, so Back and Reload work.
import { byId } from "../../commands/report/words.js";
import { card } from "./card.js";
import { ClipChooser } from "./clips.js";
import { Editor } from "./editor.js";
import { Finder } from "./finder.js";
import { Opener } from "./opener.js";
import { ask, Trouble } from "./server.js";
import { write } from "./wording.js";

const [BUSY_MS, IDLE_MS] = [400, 1000];
const views = {
  open: new Opener(),
  find: new Finder(await ask("rules")),
  share: new ClipChooser(),
  edit: new Editor(),
};

function showView() {
  const [asked, number] = location.hash.slice(1).split("/");
  const clip = card.clips[number];
  const name = !card.serial
    ? "open"
    : asked === "share" && clip
      ? "edit"
      : ["open", "share"].includes(asked)
        ? asked
        : "find";
  for (const own of Object.keys(views)) byId(own).hidden = own !== name;
  for (const [own, view] of Object.entries(views)) if (own !== name) view.leave?.();
  for (const link of byId("jobs").children)
    link.ariaCurrent = link.hash === `#${name === "edit" ? "share" : name}` ? "page" : null;
  byId("jobs").hidden = !card.serial;
  byId("change").hidden = !card.serial;
  byId("card-name").textContent = card.name;
  views[name].enter(clip);
}

async function poll() {
  let trouble;
  try {
    await card.poll();
    trouble = card.unsaved
      ? `${card.unsaved} Your edits will be saved as soon as they can be, so keep the app running.`
      : card.unplugged;
  } catch (error) {
    if (!(error instanceof Trouble)) throw error;
    trouble = error.message;
  } finally {
    setTimeout(poll, card.headway || card.errands.some((errand) => errand.doing) ? BUSY_MS : IDLE_MS);
  }
  for (const banner of document.querySelectorAll(".banner")) write(banner, trouble ?? "");
}

await poll();
showView();
addEventListener("hashchange", showView);
card.on("opened", () => {
  history.replaceState(null, "", "#find");
  showView();
});
