// All that the person does waits here, and goes to the server in order, one job at a time.
// A job is { route, order } or { route, name, file }. It leaves only once it is done or refused.

import { app } from "./dom.js";
import { kept } from "./kept.js";
import { Problem, post, result } from "./server.js";

const RETRY_AFTER = 700; // milliseconds
const MAX_BYTES = Number(app.dataset.maxBytes);

export const now = { progress: "", problem: null };
export const events = new EventTarget();
export const isUpload = (job) => "file" in job;
const emit = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));
let isRunning = false;

/** A turn. Before the first photo it waits for one. `typed` text comes back if it is not taken. */
export function send(action, typed = false) {
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  queue([...kept.outbox, { route: "turn", order: { id, ...kept.settings, ...action }, typed }]);
}

/** `file` is a Blob, or an address to take it from. */
export function upload(route, file, name = "") {
  const uploads = kept.outbox.filter(isUpload);
  const held = kept.view ? [] : kept.outbox.filter((job) => !isUpload(job));
  queue([...(kept.view ? kept.outbox : uploads), { route, name, file }, ...held]);
}

/** A request that changes nothing, but must see every turn before it. Gives a "<route>" event. */
export function request(route) {
  queue([...kept.outbox, { route }]);
}

export function report(problem) {
  now.problem = problem;
  emit("change");
}

/** Takes the last message that waits for a photo back into the box. */
export function withdraw() {
  if (kept.outbox.at(-1)?.route === "turn") giveBack(kept.outbox.length - 1);
  report(null);
}

/** Goes on after a load of the page. A file does not outlive one. */
export function resume() {
  const lost = kept.outbox.findIndex(isUpload);
  if (lost >= 0) giveBack(lost);
  kept.outbox = kept.outbox.filter((job) => job.route === "turn");
  if (kept.view) request("chat");
  report(lost >= 0 ? new Problem("The file had not arrived yet. Please add it again.") : null);
}

function queue(jobs) {
  kept.outbox = jobs;
  report(now.problem?.remedy === "wait" ? now.problem : null);
  run();
}

/** Drops the jobs from `index` on: each was meant to follow the one before. */
function giveBack(index) {
  const typed = kept.outbox.slice(index).filter((job) => job.typed);
  kept.draft = [...typed.map((job) => job.order.say), kept.draft].filter(Boolean).join(" ");
  kept.outbox = kept.outbox.slice(0, index);
}

async function run() {
  if (isRunning) return;
  isRunning = true;
  for (let job; (job = kept.outbox[0]) && (kept.view || isUpload(job)); ) {
    try {
      const outcome = await perform(job);
      kept.outbox = kept.outbox.slice(1);
      if (now.problem?.remedy === "wait") now.problem = null;
      for (const name in kept) if (name in outcome) kept[name] = outcome[name];
      emit(job.route, { ...outcome, job });
    } catch (problem) {
      if (problem.remedy !== "wait") giveBack(0);
      now.problem = problem;
    }
    now.progress = "";
    emit("change");
    if (now.problem?.remedy === "wait") await new Promise((go) => setTimeout(go, RETRY_AFTER));
  }
  isRunning = false;
}

async function perform(job) {
  const response = isUpload(job)
    ? await post(`${job.route}?name=${encodeURIComponent(job.name)}`, await content(job.file))
    : await post(job.route, JSON.stringify(job.order));
  if (job.route === "save") return { zip: await response.blob() };
  return result(response, (progress) => {
    now.progress = progress;
    report(null);
  });
}

/** Read first: to `fetch`, a file that cannot be read looks like a lost connection. */
async function content(file) {
  if (file.size > MAX_BYTES) {
    throw new Problem(`That file is larger than the limit of ${MAX_BYTES / 1e6} MB.`);
  }
  try {
    return new Blob([await (file instanceof Blob ? file : await fetch(file)).arrayBuffer()]);
  } catch {
    throw new Problem("I could not open that file. Please add it again.");
  }
}
