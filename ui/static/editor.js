// Correcting the explanation. A field shows today's explanation, or what was typed and not yet sent.

import { $ } from "./dom.js";
import { kept } from "./kept.js";
import { events, send } from "./outbox.js";

const form = $("#editor form");
const { caption, words } = form.elements;

events.addEventListener("explanation", ({ detail: told }) => {
  for (const field of [caption, words]) field.value = kept.edits[field.name] ?? told[field.name];
  caption.setSelectionRange(0, 0);
  $("#editor").showModal();
});
form.oninput = ({ target }) => {
  kept.edits = { ...kept.edits, [target.name]: target.value };
};
form.onsubmit = ({ submitter }) => {
  if (submitter.value !== "send") return;
  send({ correct: { caption: caption.value || null, words: words.value || null } });
};

events.addEventListener("turn", ({ detail: { job, view } }) => {
  if (job.order.correct && !view.refused) kept.edits = {};
});
for (const route of ["photo", "load"]) events.addEventListener(route, () => (kept.edits = {}));
