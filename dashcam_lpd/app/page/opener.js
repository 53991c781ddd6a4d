import { byId, counted, element } from "../../commands/report/words.js";
import { card } from "./card.js";
import { ask, attempt } from "./server.js";

/** Choosing a card or a folder. */
export class Opener {
  constructor() {
    byId("up").onclick = () => this.browse(this.folder.parent);
    byId("path-form").onsubmit = (event) => {
      event.preventDefault();
      this.open(byId("path").value);
    };
    // A failure here is one of the poll's too, which the banner tells.
    card.on("polled", () => byId("open").hidden || attempt(element("p"), () => this.offerCards()));
  }

  enter() {
    this.browse(this.folder?.path ?? "");
    attempt(element("p"), () => this.offerCards());
  }

  async offerCards() {
    const cards = await ask("inserted");
    if (JSON.stringify(cards) === this.offered) return;
    this.offered = JSON.stringify(cards);
    const button = ({ name, path }) =>
      element("button", {
        type: "button",
        className: "primary",
        textContent: `Open ${name}`,
        title: path,
        onclick: () => this.open(path),
      });
    byId("inserted").replaceChildren(...cards.map(button));
    byId("no-card").hidden = cards.length > 0;
  }

  browse(path) {
    const typed = byId("path").value;
    return attempt(byId("open-trouble"), async () => {
      this.folder = await ask("folders", { path });
      const { parent, folders, videos } = this.folder;
      const hadFocus = byId("folders").contains(document.activeElement);
      if (byId("path").value === typed) byId("path").value = this.folder.path;
      byId("up").disabled = !parent;
      byId("videos").textContent =
        `${counted(videos, "video")} here${folders.length ? "; the folders inside are searched too" : ""}.`;
      const button = (own) =>
        element("button", { type: "button", textContent: own.name, onclick: () => this.browse(own.path) });
      byId("folders").replaceChildren(...folders.map(button));
      if (hadFocus) (byId("folders").firstChild ?? byId("path")).focus();
    });
  }

  async open(path) {
    byId("open").ariaBusy = "true";
    await attempt(byId("open-trouble"), async () => {
      await ask("open", { path });
      await card.poll();
    });
    byId("open").ariaBusy = null;
  }
}
