// γ5, γ6 and Tr as one picture, the numbers behind it, and the settings.

import { $, fill, make, percent } from "./dom.js";
import { kept } from "./kept.js";

const IDLE = "I ask when the dot leaves the middle band.";
const threshold = $("#threshold");
const justAnswer = $("#just-answer");
const gammas = ({ gamma5, gamma6 }) => `γ5 ${gamma5.toFixed(2)} · γ6 ${gamma6.toFixed(2)}`;
const position = ({ gamma5, gamma6 }) => percent((1 + gamma6 - gamma5) / 2);

kept.settings ??= { threshold: Number(threshold.defaultValue), asks: true };

export function drawDetails() {
  const { settings } = kept;
  const reply = kept.view?.current;
  const trace = reply?.trace ?? [];
  threshold.value = settings.threshold;
  justAnswer.checked = !settings.asks;
  $("#tr").textContent = settings.threshold.toFixed(2);

  $("#balance").dataset.stage = trace.at(-1)?.stage ?? "idle";
  $("#balance figcaption").textContent = trace.length ? inWords(reply) : IDLE;
  $("#band").style.width = percent(settings.threshold);
  $("#needle").style.left = trace.length ? position(reply) : "50%";
  fill($("#trail"), trace.slice(0, -1).map(position), (left) => make("i", { style: `left: ${left}` }));

  const sure = reply?.confidence == null ? [] : [`${Math.round(100 * reply.confidence)}% sure`];
  const numbers = trace.length ? [...sure, gammas(reply), `Tr ${settings.threshold.toFixed(2)}`] : sure;
  $("#numbers").textContent = numbers.join(" · ") || "No numbers to show.";
  fill($("#trace"), trace.length > 1 ? trace : [], (step) => make("li", {}, `${step.stage}: ${gammas(step)}`));
  const weights = reply?.word_weights ?? [];
  const peak = Math.max(...weights.map(([, weight]) => weight));
  fill($("#weights"), weights.map(([word, weight]) => [word, weight, weight / peak]), ([word, weight, share]) =>
    make("span", { title: `${Math.round(100 * weight)}%`, style: `--weight: ${share}` }, word),
  );
}

function inWords({ trace, gamma5, gamma6 }) {
  const doubt = `It hangs on which ${gamma5 > gamma6 ? "words" : "thing"} you mean`;
  const { stage } = trace.at(-1);
  if (stage === "asking") return `${doubt}, so I ask.`;
  if (stage === "unsettled") return `${doubt}, so I list each.`;
  return trace.length > 1 ? "Settled: now I know what you mean." : "Clear enough: no need to ask.";
}

/** On a phone the details lie over the conversation. */
export function uncoverChat() {
  if (getComputedStyle($("#details")).gridRowStart === "chat") showDetails(false);
}

function showDetails(isShown) {
  $("#details").hidden = !isShown;
  $("#show-details").ariaExpanded = isShown;
}

$("#show-details").onclick = () => showDetails($("#details").hidden);
threshold.oninput = justAnswer.oninput = () => {
  kept.settings = { threshold: threshold.valueAsNumber, asks: !justAnswer.checked };
  drawDetails();
};
