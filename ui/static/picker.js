// Every way to give a photo or a saved chat: a file, a drop, a paste, the camera, an example.

import { $, app, byTouch, focusMessage } from "./dom.js";
import { kept } from "./kept.js";
import { report, send, upload } from "./outbox.js";
import { Problem } from "./server.js";

const SAVED_CHAT = /\.(zip|ya?ml)$/i;
let isReplacing = false;

export function drawPicker() {
  const isOpen = isReplacing || !kept.photo;
  app.classList.toggle("picking", isOpen);
  $("#new-photo").hidden = !kept.photo;
  $("#new-photo").textContent = isOpen ? "Go back" : "New photo";
}

export function closePicker() {
  isReplacing = false;
  drawPicker();
}

/** The server's decoder judges the file, whatever its name or type says. */
function take(file, route = SAVED_CHAT.test(file?.name) ? "load" : "photo") {
  if (!file) return;
  upload(route, file, file.name);
  focusMessage();
}

$("#new-photo").onclick = () => {
  isReplacing = !isReplacing;
  drawPicker();
};
$("#choose").onclick = () => $("#photo-file").click();
$("#load").onclick = () => $("#chat-file").click();
for (const input of app.querySelectorAll("input[type=file]")) {
  input.onchange = () => {
    take(input.files[0], input.id === "chat-file" ? "load" : undefined);
    input.value = ""; // so that the same file can be chosen again
  };
}

for (const example of $("#examples").children) {
  example.onclick = (event) => {
    if (event.detail > 1) return;
    const hasQuestion = !kept.view && kept.outbox.some((job) => job.typed);
    take(example.firstChild.src);
    if (!hasQuestion) send({ say: example.textContent });
  };
}

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.some((type) => ["Files", "text/uri-list"].includes(type))) return;
  event.preventDefault();
  app.classList.add("dropping");
});
addEventListener("dragleave", () => app.classList.remove("dropping"));
addEventListener("drop", (event) => {
  const { files, types } = event.dataTransfer;
  app.classList.remove("dropping");
  if (files.length) take(files[0]);
  else if (types.includes("text/uri-list")) report(new Problem("That is a link. Drop the photo's file."));
  else return;
  event.preventDefault();
});

addEventListener("paste", (event) => {
  const { files, types } = event.clipboardData;
  // An office program copies text together with a picture of it.
  if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
  event.preventDefault();
  take(files[0]);
});
$("#paste").onclick = async () => {
  try {
    const [item] = await navigator.clipboard.read();
    take(await item.getType(item.types.find((type) => type.startsWith("image/"))));
  } catch {
    report(new Problem("I found no photo to paste. Copy one, then paste it into the message box."));
  }
};

const video = $("#camera video");
$("#use-camera").onclick = async () => {
  if (byTouch.matches) return $("#camera-file").click(); // a phone's own camera app is better
  try {
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: 1920 } });
    await video.play();
    $("#camera").showModal();
  } catch {
    report(new Problem("I could not use a camera. Allow it in your browser, or choose a photo."));
  }
};
$("#camera").onclose = () => video.srcObject.getTracks().forEach((track) => track.stop());
$("#shutter").onclick = () => {
  const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
  canvas.getContext("2d").drawImage(video, 0, 0);
  $("#camera").close();
  canvas.convertToBlob({ type: "image/jpeg", quality: 0.92 }).then(take);
};
