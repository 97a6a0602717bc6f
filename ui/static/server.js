// Requests to ui/handlers.py, and their failures in words for the person.

import { kept } from "./kept.js";

const NOT_NOW = [408, 429, 502, 503, 504];
const RESTARTED = "The server has restarted";

/** `remedy` is "wait", "login", "reopen" or none. */
export class Problem extends Error {
  constructor(message, remedy) {
    super(message);
    this.remedy = remedy;
  }
}

function unreachable() {
  throw new Problem("I cannot reach the server. I will keep trying, and nothing is lost.", "wait");
}

async function refusal(response) {
  if (NOT_NOW.includes(response.status)) unreachable();
  const { error, run } = await response.json().catch(() => ({}));
  const restarted = run !== kept.run;
  if (response.status === 401) {
    const cause = restarted && kept.run ? RESTARTED : "Your login has ended";
    return new Problem(`${cause}, so it needs the API key again. What you typed is kept.`, "login");
  }
  if (response.status === 410) {
    const cause = restarted ? `${RESTARTED} and no longer has this chat` : "This chat has expired";
    return new Problem(`${cause}. Your photo and what you typed are still here.`, "reopen");
  }
  return new Problem(typeof error === "string" ? error : `The server failed (${response.status}).`);
}

// A request that was under way when the network went can hang for minutes.
let network = new AbortController();
addEventListener("offline", () => {
  network.abort();
  network = new AbortController();
});

export async function post(route, body) {
  const options = { method: "POST", headers: { "X-Chat": kept.token }, body, signal: network.signal };
  const response = await fetch(`page/${route}`, options).catch(unreachable);
  if (!response.ok) throw await refusal(response);
  return response;
}

/** The last line of a response. The lines before it go to `onProgress`. */
export async function result(response, onProgress) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read().catch(unreachable);
    const lines = (rest + (value ?? "\n")).split("\n");
    rest = lines.pop();
    for (const line of lines.filter(Boolean).map(parsed)) {
      if ("error" in line) throw new Problem(line.error);
      if (!("progress" in line)) return line;
      onProgress(line.progress);
    }
    if (done) unreachable();
  }
}

/** A line that is not JSON was cut off, or came from a network's own login page. */
function parsed(line) {
  try {
    return JSON.parse(line);
  } catch {
    unreachable();
  }
}
