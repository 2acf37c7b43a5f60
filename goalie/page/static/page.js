import { letGo, orient, wantsToDrive } from "./driving.js";
import { CORNER_NAMES, Field } from "./field.js";
import { connect, send } from "./link.js";

const GRAB_WITHIN = 24; // CSS pixels
const PICKED_THINGS = { ball: "the ball", marker: "one of the rover's discs" };
const SPEEDS = ["¼", "½", "1"];
const NO_LINK = "goalie has ended, or the link to it is down. This page cannot stop the rover.";
const NO_DRIVE = "The drive does not answer, so this page cannot stop the rover.";
const OTHER_DRIVER = "Another page or a joystick is driving.";
const NOTHING_KNOWN = {
  prompt: "", corners: [], health: [], values: {}, scores: [], score: { saves: "-", shots: "-", recent: [] },
};

const $ = (id) => document.getElementById(id);
const field = new Field($("field"));
let snapshot = {};

// Showing

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function setState(text, tone = "") {
  $("state").textContent = text;
  $("state").className = `badge ${tone}`;
}

function setPicture(id, picture) {
  $(id).style.visibility = picture ? "" : "hidden";
  if (picture) $(id).src = picture;
  else $(id).removeAttribute("src");
}

function show(newest) {
  snapshot = newest;
  document.body.dataset.mode = snapshot.mode ?? "";
  document.body.classList.remove("offline");
  document.body.classList.toggle("ended", Boolean(snapshot.ending));
  document.title = `goalie: ${snapshot.mode ?? "not connected"}`;
  $("notice").textContent = snapshot.notice;
  (snapshot.mode === "calibration" ? showCalibration : showPlay)(snapshot);
  field.draw(snapshot);
}

// Nothing stays on the screen that could pass for the present.
function showLoss() {
  letGo();
  if (snapshot.ending) return;
  show({ ...NOTHING_KNOWN, mode: snapshot.mode, rightwards: snapshot.rightwards ?? [1, 0] });
  document.body.classList.add("offline");
  $("notice").textContent = NO_LINK;
  setState("not connected", "bad");
}

function showDrive({ values, health, notice, you_drive: youDrive }) {
  $("arm").disabled = !values.armed;
  if (!values.armed) setState("no drive", "bad");
  else if (values.armed === "false") setState("disarmed");
  else setState(values.keeper === "person" ? (youDrive ? "you drive" : "another drives") : "armed", "good");
  if (notice) return;
  if (!values.armed && health.some(({ name }) => name === "drive")) $("notice").textContent = NO_DRIVE;
  else if (values.keeper === "person" && !youDrive && wantsToDrive()) $("notice").textContent = OTHER_DRIVER;
}

function showProgress({ headline, charts, events }) {
  $("learning").hidden = false;
  $("learned").textContent = headline;
  $("charts").replaceChildren(...Object.entries(charts).map(([alt, src]) => element("img", { alt, src })));
  $("events").replaceChildren(...events.map((event) => element("li", {}, event)));
}

function showPlay({ score, values, scores, observation, health, rightwards, progress }) {
  showDrive(snapshot);
  if (progress) showProgress(JSON.parse(progress));
  field.corners = [];
  $("health").replaceChildren(
    ...health.map(({ name, level, message }) =>
      element("li", { className: `level-${level}` }, element("strong", {}, name), ` ${message}`),
    ),
  );
  $("saves").textContent = score.saves;
  $("shots").textContent = score.shots;
  $("recent").replaceChildren(...score.recent.map((each) => element("li", { className: each, title: each })));
  $("rate").textContent = values["frame rate"] ? `${Math.round(values["frame rate"])} fps` : "-";
  $("latency").textContent = values["latency (ms)"] ? `${values["latency (ms)"]} ms` : "-";
  setPicture("observation", observation);

  const [back, forth] = orient(rightwards);
  const actionNames = [...SPEEDS.map((speed) => `${back} ${speed}`).reverse(), "still", ...SPEEDS.map((speed) => `${speed} ${forth}`)];

  // The differences between actions are small, so the bars span only those.
  const [worst, best] = [Math.min(...scores), Math.max(...scores)];
  $("scores").replaceChildren(
    ...actionNames.map((name, action) => {
      const value = scores[action];
      const bar = element("i", {});
      bar.style.width = `${value === undefined ? 4 : 4 + (96 * (value - worst)) / (best - worst || 1)}%`;
      const figure = element("output", {}, value?.toFixed(2) ?? "");
      return element("div", { className: value === best ? "best" : "" }, element("span", {}, name), bar, figure);
    }),
  );
}

function showCalibration({ asking, corners, straight, colours, prompt, ending, isBehind }) {
  if (ending) setState(ending, { calibrated: "good", failed: "bad" }[ending]);
  else setState(asking ? "waiting for you" : "calibrating", asking ? "" : "good");
  $("prompt").textContent = prompt;
  if (grabbed === null && !isBehind) field.corners = corners;
  const next = CORNER_NAMES[field.corners.length];
  if (!asking || next) pick(null);
  if (next) $("corner-hint").textContent = `Click the ${next} corner. Far is the shooter's end, and near is the rover's line.`;
  else if (picking) $("corner-hint").textContent = `Click the middle of ${PICKED_THINGS[picking]}.`;
  else $("corner-hint").textContent = "Drag a corner to move it. What goalie takes for the ball and the markers is ringed.";
  for (const [thing, colour] of Object.entries(colours ?? {})) {
    $(thing).hidden = false;
    $(thing).disabled = !asking || Boolean(next);
    $(thing).title = colour ?? "not chosen yet";
    $(thing).firstChild.style.background = colour;
  }
  $("accept").disabled = !asking || Boolean(next);
  $("clear").disabled = $("arm").disabled = !asking;
  setPicture("straight", straight);
}

// Corners, colours and shots

let picking = null;
let grabbed = null;

function setCorners(corners) {
  field.corners = corners;
  send({ do: "corners", pixels: corners });
  showCalibration({ ...snapshot, isBehind: true }); // the buttons follow at once
}

function pick(wanted) {
  picking = wanted;
  for (const thing in PICKED_THINGS) $(thing).ariaPressed = thing === wanted;
}

$("field").onpointerdown = (event) => {
  const pixel = field.pixelOf(event);
  $("field").setPointerCapture(event.pointerId);
  if (snapshot.mode === "simulation") field.drag = [pixel, pixel];
  if (picking) {
    send({ do: picking, pixels: [pixel] });
    pick(null);
  } else if (snapshot.asking) {
    const near = field.corners.findIndex(([x, y]) => Math.hypot(x - pixel[0], y - pixel[1]) < GRAB_WITHIN * field.unit);
    if (near >= 0 || field.corners.length < 4) grabbed = near >= 0 ? near : field.corners.length;
    $("field").onpointermove(event);
  }
};
$("field").onpointermove = (event) => {
  if (field.drag) field.drag[1] = field.pixelOf(event);
  if (grabbed !== null) setCorners(Object.assign([...field.corners], { [grabbed]: field.pixelOf(event) }));
};
$("field").onpointerup = $("field").onpointercancel = (event) => {
  if (field.drag && event.type === "pointerup") send({ do: "shoot", pixels: field.drag });
  field.drag = grabbed = null;
};
$("accept").onclick = () => send({ do: "accept", pixels: field.corners });
for (const thing in PICKED_THINGS) $(thing).onclick = () => pick(picking === thing ? null : thing);
$("clear").onclick = () => setCorners([]);

connect(show, showLoss);
