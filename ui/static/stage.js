// The photo, what is marked on it, and pointing at it. Boxes are in pixels of the photo as given.

import { $, app, make, percent } from "./dom.js";
import { kept } from "./kept.js";
import { isUpload, send } from "./outbox.js";

const LABEL = 24; // the side of a candidate's number, in CSS pixels
const photo = $("#photo");
const image = $("#photo img");
const [across, down] = [$("#across"), $("#down")];
const isLeaving = () => kept.outbox.some(isUpload);
let shown;

export function drawStage() {
  if (!kept.photo) return;
  const [width, height] = kept.photo.size;
  if (shown !== kept.photo) image.src = (shown = kept.photo).url;
  app.style.setProperty("--shape", width / height);
  photo.classList.toggle("leaving", isLeaving());

  const { box, boxes = [], candidates = [], attention = [], view } = kept.view.current ?? {};
  const things = candidates.filter((each) => each.box);
  if (box && !things.some((each) => each.chosen)) things.push({ box, chosen: true });
  const point = (kept.outbox.at(-1)?.order ?? kept.view.turns.at(-1))?.point;
  const marks = things.map((each) => placed("box", each.box, each.chosen));
  marks.push(...boxes.map((each) => placed("evidence", each)));
  const taken = [];
  for (const each of things.filter((each) => each.number)) {
    const label = make("b", { className: each.chosen ? "chosen" : "" }, `${each.number}`);
    const [left, top] = freeSpot(each.box, taken);
    Object.assign(label.style, { left: `${left}px`, top: `${top}px` });
    marks.push(label);
  }
  if (point) marks.push(placed("spot", [...point, ...point]));
  $("#marks").replaceChildren(...marks);
  image.alt = ["Your photo", ...things.map(told)].join(". ");
  drawHeat(attention, view);
}

export function where([x, y]) {
  const [width, height] = kept.photo.size;
  return `${Math.round((100 * x) / width)}% across and ${Math.round((100 * y) / height)}% down`;
}

function told({ number, name, chosen, box: [x0, y0, x1, y1] }) {
  const what = number ? `${number}, ${name}` : `the area ${where([(x0 + x1) / 2, (y0 + y1) / 2])}`;
  return `${chosen ? "Highlighted" : "Marked"}: ${what}`;
}

function place(element, [x0, y0, x1, y1]) {
  const [width, height] = kept.photo.size;
  const insets = [y0 / height, 1 - x1 / width, 1 - y1 / height, x0 / width];
  element.style.inset = insets.map(percent).join(" ");
  element.style.width = percent((x1 - x0) / width);
  element.style.height = percent((y1 - y0) / height);
  return element;
}

function placed(kind, box, isChosen) {
  return place(make("div", { className: isChosen ? `${kind} chosen` : kind }), box);
}

/** The spot nearest to the box's corner where a number hides no other. It is added to `taken`. */
function freeSpot([x0, y0], taken) {
  const scale = photo.clientWidth / kept.photo.size[0];
  const within = (value, size) => Math.max(0, Math.min(value, size - LABEL));
  const steps = [0, 1, -1, 2, -2, 3, -3].map((step) => step * (LABEL + 1));
  const spots = steps
    .flatMap((dy) => steps.map((dx) => [dx, dy]))
    .sort((a, b) => Math.hypot(...a) - Math.hypot(...b))
    .map(([dx, dy]) => [
      within(x0 * scale + dx, photo.clientWidth),
      within(y0 * scale + dy, photo.clientHeight),
    ]);
  const isFree = ([x, y]) => taken.every(([a, b]) => Math.max(Math.abs(x - a), Math.abs(y - b)) >= LABEL);
  taken.push(spots.find(isFree) ?? spots[0]);
  return taken.at(-1);
}

function drawHeat(rows, view) {
  const canvas = $("#heat");
  canvas.hidden = !(rows.length && view && $("#show-heat").checked);
  if (canvas.hidden) return;
  Object.assign(place(canvas, view), { width: rows[0].length, height: rows.length });
  const context = canvas.getContext("2d");
  const peak = Math.max(...rows.flat());
  for (const [y, row] of rows.entries()) {
    for (const [x, weight] of row.entries()) {
      context.fillStyle = `rgb(255 43 214 / ${(0.85 * weight) / peak})`;
      context.fillRect(x, y, 1, 1);
    }
  }
}

function pointAt(...shares) {
  const point = kept.photo.size.map((side, axis) => Math.round(side * Math.min(Math.max(shares[axis], 0), 1)));
  if (!isLeaving()) send({ point });
}

photo.onclick = (event) => {
  if (event.detail > 1) return;
  const isAnswer = event.target.matches("b") && kept.view.offer === "choose" && !kept.outbox.length;
  if (isAnswer) return send({ say: event.target.textContent });
  const area = photo.getBoundingClientRect();
  pointAt((event.clientX - area.left) / area.width, (event.clientY - area.top) / area.height);
};

// Two sliders, because every screen reader can work those. Any arrow key goes to the right one.
const ARROWS = { ArrowLeft: [across, -1], ArrowRight: [across, 1], ArrowUp: [down, -1], ArrowDown: [down, 1] };
const pointer = $("#pointer");
pointer.oninput = () => {
  Object.assign($("#cursor").style, { left: `${across.value}%`, top: `${down.value}%` });
};
pointer.onkeydown = (event) => {
  if (!(event.key in ARROWS) || event.altKey) return;
  const [slider, steps] = ARROWS[event.key];
  event.preventDefault();
  slider.focus();
  slider.stepUp(steps);
  pointer.oninput();
};
pointer.onsubmit = (event) => {
  event.preventDefault();
  pointAt(across.value / 100, down.value / 100);
};

$("#show-heat").onchange = drawStage;
new ResizeObserver(drawStage).observe(photo);
