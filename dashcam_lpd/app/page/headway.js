import { byId, counted, element, listed } from "../../commands/report/words.js";
import { card, SKIM } from "./card.js";
import { timeLeft, write } from "./wording.js";

const MOST_PROBLEMS = 100;

export function drawHeadway(isPaused) {
  const { depth, isChosen, done, clips, secondsLeft, trouble } = card.headway ?? {};
  const pass = depth === SKIM ? "Quick look" : "Close look";
  const isStopped = Boolean(isPaused || trouble || card.unplugged);
  write(
    byId("pass"),
    !card.headway ? "Search finished" : isStopped ? "Paused" : isChosen ? `${pass} at your choice` : pass,
  );
  write(byId("stopped"), trouble ?? "");
  write(byId("pause"), isPaused || trouble ? "Carry on" : "Pause");
  byId("pause").hidden = !card.headway;
  byId("find").classList.toggle("finished", !card.headway);
  byId("headway").hidden = !card.headway;
  if (!card.headway) {
    const limit = card.clips.some((clip) => clip.trouble) ? " that could be read" : "";
    return write(byId("left"), `${counted(card.clips.length, "clip")}, in every frame${limit}.`);
  }
  byId("headway").value = done / clips;
  const next =
    depth === SKIM
      ? "A close look follows, for small and brief plates."
      : "It can add vehicles, and read more of them.";
  write(
    byId("left"),
    `${listed(`${Math.floor(done).toLocaleString("en")} of ${counted(clips, "clip")}`, !isStopped && timeLeft(secondsLeft))}\n${next}`,
  );
}

export function drawProblems() {
  const clips = card.clips.filter((clip) => clip.trouble);
  const [summary, list] = byId("problems").children;
  byId("problems").hidden = !clips.length;
  summary.textContent = `${counted(clips.length, "clip")} with a problem`;
  list.replaceChildren(
    ...clips.slice(0, MOST_PROBLEMS).map((clip) => element("li", { textContent: `${clip.name}: ${clip.trouble}` })),
  );
}
