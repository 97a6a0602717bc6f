// The message box and the menu, and drawing everything again when anything changes.

import { drawConversation } from "./conversation.js";
import { drawDetails, uncoverChat } from "./details.js";
import { $, app, byTouch, focusMessage, make } from "./dom.js";
import "./editor.js";
import { kept } from "./kept.js";
import { events, now, request, resume, send, withdraw } from "./outbox.js";
import { closePicker, drawPicker } from "./picker.js";
import { drawStage } from "./stage.js";

const message = $("#message");

function draw() {
  const hasTurns = kept.view?.turns.length > 0;
  if (message.value !== kept.draft) message.value = kept.draft;
  for (const id of ["#save", "#retry", "#clear"]) $(id).disabled = !hasTurns;
  // Not `disabled`, which would drop the focus after the last undo.
  $("#undo").ariaDisabled = !(hasTurns || kept.outbox.some((job) => job.order));
  if (kept.outbox.length) closePicker();
  if (kept.outbox.length || now.problem) uncoverChat();
  drawPicker();
  drawStage();
  drawDetails();
  drawConversation();
}

message.oninput = () => (kept.draft = message.value);
$("#composer").onsubmit = (event) => {
  event.preventDefault();
  const say = message.value.trim();
  if (!say) return;
  kept.draft = "";
  send({ say }, true);
};
$("#undo").onclick = () => {
  const { view } = kept;
  if (!view) return withdraw();
  if ($("#undo").ariaDisabled === "true") return;
  if (view.refused && !kept.outbox.length) kept.draft ||= view.turns.at(-1).say ?? "";
  send({ command: "undo" });
};

$("#menu").onclick = () => $("#menu").hidePopover();
$("#retry").onclick = () => send({ command: "retry" });
$("#clear").onclick = () => send({ command: "clear" });
$("#api").onclick = () => document.querySelector("footer .show-api").click(); // Gradio's own
$("#save").onclick = () => request("save");
events.addEventListener("save", ({ detail: { zip } }) => {
  make("a", { href: URL.createObjectURL(zip), download: "convqa-chat.zip" }).click();
});

// A phone's keyboard would cover the choices.
events.addEventListener("turn", ({ detail: { view } }) => {
  if (byTouch.matches && view.offer === "choose" && !message.value) focusMessage();
});
events.addEventListener("change", draw);
document.querySelector("meta[name=viewport]").content += ", interactive-widget=resizes-content";
app.hidden = false;
resume();
