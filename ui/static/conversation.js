// The messages, the sign of work, any problem, and the buttons that follow the last reply.

import { $, fill, focusMessage, make } from "./dom.js";
import { kept } from "./kept.js";
import { isUpload, now, request, send, upload } from "./outbox.js";
import { where } from "./stage.js";

const HELD = "Add a photo, and I will answer this.";
const WELCOME = "Hello! Add a photo or try an example, then ask me anything about it.";
const WORKING = { photo: "Adding the photo…", load: "Loading the chat…", save: "Saving the chat…" };
const OFFERS = {
  start: [{ label: "Describe this" }],
  why: [{ label: "Why?" }],
  correct: [{ label: "Correct the explanation", route: "explanation" }],
  retry: [{ label: "Retry", action: { command: "retry" } }],
  choose: [{ label: "Yes", className: "primary" }, { label: "No" }],
};
const REMEDIES = {
  login: ["Log in again", () => location.reload()],
  reopen: ["Start again with this photo", () => upload("photo", kept.photo.url)],
};
const chat = $("#chat");

export function drawConversation() {
  const { view, outbox } = kept;
  const jobs = outbox.filter((job) => job.route !== "chat");
  fill($("#log"), [{ text: view?.greeting ?? WELCOME }, ...(view?.turns ?? [])], turn);

  const isHeld = !view && !jobs.some(isUpload);
  const isWorking = jobs.length > 0 && !isHeld && !now.problem;
  const doing = isWorking ? (WORKING[jobs[0].route] ?? "") : "";
  const pending = jobs.map((job) => job.order).filter((order) => order && !order.command);
  if (isWorking) pending.push({ text: now.progress || doing, kind: "working" });
  else if (isHeld && jobs.length) pending.push({ text: HELD });
  fill($("#pending"), pending, turn);
  const status = isWorking ? doing || "Working…" : pending.at(-1)?.text;
  fill($("#status"), status ? [status] : [], (text) => make("span", {}, text));

  fill($("#problem"), now.problem ? [[now.problem.message, now.problem.remedy]] : [], problem);
  const isOpen = view && !jobs.some((job) => job.order || isUpload(job)) && !now.problem?.remedy;
  fill($("#choices"), isOpen ? offers(view) : [], choice);
  $("#choices").className = view?.offer ?? "";
  showNewest();
}

/** The end of the chat, but never past the start of a reply that is too long to fit. */
function showNewest() {
  const isLast = !$("#pending").firstChild && !now.problem;
  const start = isLast ? $("#log").lastChild.lastChild.offsetTop - 8 : Infinity;
  chat.scrollTop = Math.min(chat.scrollHeight, start);
}

function said({ say, point, correct }) {
  if (point) return `Pointed ${where(point)}`;
  return correct ? `My correction: ${correct.caption ?? correct.words}` : say;
}

function turn(each) {
  const bubble = (className, speaker, ...children) =>
    make("p", { className }, make("span", { className: "unseen" }, speaker), ...children);
  const [before, phrase, after] = each.marked ?? [];
  const quote = phrase && make("q", {}, before, make("mark", {}, phrase), after);
  return make(
    "div",
    { className: "turn" },
    said(each) && bubble("mine", "You: ", said(each)),
    "text" in each && bubble(`reply ${each.kind ?? "notice"}`, "convqa: ", quote, each.text),
  );
}

function offers({ offer, current }) {
  const candidates = offer === "choose" ? (current?.candidates ?? []) : [];
  const numbered = candidates.map(({ number, label, chosen }) => ({
    label,
    number,
    action: { say: `${number}` },
    className: chosen ? "candidate chosen" : "candidate",
  }));
  return [...(OFFERS[offer] ?? []), ...numbered];
}

function choice({ label, number, route, action = { say: label }, className = "" }) {
  const onclick = (event) => {
    if (event.detail > 1) return; // the second click of two would answer a question not yet seen
    focusMessage();
    if (route) request(route);
    else send(action);
  };
  return make("button", { className, onclick }, number && make("b", {}, `${number}`), number && " ", label);
}

function problem([message, remedy]) {
  const [label, act] = REMEDIES[remedy] ?? [];
  const onclick = () => {
    focusMessage();
    act();
  };
  return make("div", {}, make("p", {}, message), act && make("button", { className: "primary", onclick }, label));
}

new ResizeObserver(() => $("#log").lastChild && showNewest()).observe(chat);
