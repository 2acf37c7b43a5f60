import { CORNER_NAMES, Field } from "./field.js";

const LOOK_EVERY = 50; // milliseconds
const DRIVE_EVERY = 40;
const GRAB_WITHIN = 24; // CSS pixels
const PICKED_THINGS = { ball: "the ball", marker: "one of the rover's discs" };
const ACTION_NAMES = ["← 1", "← ½", "← ¼", "still", "¼ →", "½ →", "1 →"];

const $ = (id) => document.getElementById(id);
const field = new Field($("field"));
let socket;
let snapshot = {};

function send(order) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(order));
}

function connect() {
  socket = new WebSocket(`ws://${location.host}/live`);
  socket.onopen = () => send({ do: "look" });
  socket.onmessage = async ({ data }) => {
    setTimeout(() => send({ do: "look" }), LOOK_EVERY);
    snapshot = JSON.parse(data);
    show(snapshot);
    await field.draw(snapshot);
  };
  socket.onclose = () => {
    letGo();
    document.body.classList.add("offline");
    setState("not connected", false);
    $("notice").textContent = "goalie has ended, or the link to it is down. This page cannot stop the rover.";
    setTimeout(connect, 1000);
  };
}

// Showing

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function setState(text, moving) {
  $("state").textContent = text;
  $("state").classList.toggle("moving", moving);
}

function show({ mode, notice, health }) {
  document.body.dataset.mode = mode;
  document.body.classList.remove("offline");
  $("notice").textContent = notice;
  $("health").replaceChildren(
    ...health.map(({ name, level, message }) =>
      element("li", { className: `level-${level}` }, element("strong", {}, name), ` ${message}`),
    ),
  );
  (mode === "calibration" ? showCalibration : showPlay)(snapshot);
}

function showPlay({ mode, score, values, scores, observation }) {
  const armed = values.armed === "true";
  setState(armed ? (values.keeper === "person" ? "you drive" : "armed") : "disarmed", armed);
  document.title = `goalie: ${mode}`;
  $("arm").disabled = false;
  $("saves").textContent = score.saves;
  $("shots").textContent = score.shots;
  $("recent").replaceChildren(...score.recent.map((each) => element("li", { className: each, title: each })));
  $("rate").textContent = values["frame rate"] ? `${Math.round(values["frame rate"])} fps` : "-";
  $("latency").textContent = values["latency (ms)"] ? `${values["latency (ms)"]} ms` : "-";
  if (observation) $("observation").src = observation;

  // The differences between actions are small, so the bars span only those.
  const [worst, best] = [Math.min(...scores), Math.max(...scores)];
  $("scores").replaceChildren(
    ...ACTION_NAMES.map((name, action) => {
      const value = scores[action];
      const bar = element("i", {});
      bar.style.width = `${value === undefined ? 4 : 4 + (96 * (value - worst)) / (best - worst || 1)}%`;
      const figure = element("output", {}, value?.toFixed(2) ?? "");
      return element("div", { className: value === best ? "best" : "" }, element("span", {}, name), bar, figure);
    }),
  );
}

function showCalibration({ asking, corners, straight, colours }) {
  setState(asking ? "waiting for you" : "calibrating", !asking);
  if (grabbed === null && performance.now() > cornersSettleAt) field.corners = corners;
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
  if (straight) $("straight").src = straight;
}

// Corners, colours and shots

let picking = null;
let grabbed = null;
let cornersSettleAt = 0; // until then, snapshots may still show the corners as they were

function setCorners(corners) {
  field.corners = corners;
  cornersSettleAt = performance.now() + 500;
  send({ do: "corners", pixels: corners });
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

// Driving. Each message is good for a moment only, so the rover stops whenever they do.

const KEY_DIRECTIONS = { ArrowLeft: -1, ArrowRight: 1 };
const held = new Set();
let halfSpeed = false;

function drive() {
  const share = [...held].reduce((sum, direction) => sum + direction, 0) * (halfSpeed ? 0.5 : 1);
  if (held.size || $("alone").checked) send({ do: "drive", share });
}

function hold(direction, down) {
  if (down) held.add(direction);
  else if (held.delete(direction) && !held.size && !$("alone").checked) send({ do: "release" });
  drive();
}

// This sends no release, which would hand the rover to the policy when nobody is looking.
function letGo() {
  if (held.size || $("alone").checked) send({ do: "drive", share: 0 });
  held.clear();
  $("alone").checked = false;
}

function stop() {
  held.clear();
  send({ do: "stop" });
}

onkeydown = onkeyup = (event) => {
  halfSpeed = event.shiftKey;
  if (event.code === "Space") {
    event.preventDefault(); // or it would also press the focused button, which may be Arm
    if (event.type === "keydown") stop();
  } else if (event.key in KEY_DIRECTIONS) {
    event.preventDefault();
    if (!event.repeat) hold(KEY_DIRECTIONS[event.key], event.type === "keydown");
  }
};
for (const [id, direction] of [["left", -1], ["right", 1]]) {
  $(id).onpointerdown = () => hold(direction, true);
  $(id).onpointerup = $(id).onpointerleave = $(id).onpointercancel = () => hold(direction, false);
}
$("alone").onchange = () => $("alone").checked || send({ do: "release" });
$("alone").checked = false; // a browser may restore it after a reload
$("arm").onclick = () => send({ do: "arm" });
$("stop").onclick = $("stop").onpointerdown = stop;
onblur = onpagehide = document.onvisibilitychange = letGo;
setInterval(drive, DRIVE_EVERY);
connect();
