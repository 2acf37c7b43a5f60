// Arming, stopping and driving. A drive order is good for a moment, so the rover stops when they do.

import { send, sendStop } from "./link.js";

const DRIVE_EVERY = 40; // milliseconds
const ARROWS = [
  { keys: { ArrowLeft: -1, ArrowRight: 1 }, signs: ["←", "→"], names: ["left", "right"] },
  { keys: { ArrowUp: -1, ArrowDown: 1 }, signs: ["↑", "↓"], names: ["up", "down"] },
];

const $ = (id) => document.getElementById(id);
const held = new Set(); // of directions on the screen
let arrows = ARROWS[0];
let alongX = 1; // which way the rover goes for the second arrow
let halfSpeed = false;
let stoppedSincePress = false;

export const wantsToDrive = () => held.size > 0 || $("alone").checked;

// Takes the way that +x runs on the screen. Gives the arrows for -x and +x.
export function orient([across, down]) {
  const upright = Math.abs(down) > Math.abs(across);
  [arrows, alongX] = [ARROWS[Number(upright)], Math.sign(upright ? down : across)];
  ["left", "right"].forEach((id, side) => {
    if ($(id).textContent !== arrows.signs[side]) $(id).textContent = arrows.signs[side];
    $(id).ariaLabel = `Drive ${arrows.names[side]}`;
  });
  return alongX > 0 ? arrows.signs : [...arrows.signs].reverse();
}

// This sends no release, which would hand the rover to the policy when nobody is looking.
export function letGo() {
  if (wantsToDrive()) send({ do: "drive", speed_fraction: 0 });
  held.clear();
  $("alone").checked = false;
}

function drive() {
  const direction = [...held].reduce((sum, each) => sum + each, 0);
  if (wantsToDrive()) send({ do: "drive", speed_fraction: direction * alongX * (halfSpeed ? 0.5 : 1) });
}

function hold(direction, down) {
  if (down) held.add(direction);
  else if (held.delete(direction) && !wantsToDrive()) send({ do: "release" });
  drive();
}

function stop() {
  held.clear();
  stoppedSincePress = true;
  $("arm").blur(); // or a held Enter would press it again
  sendStop();
}

onkeydown = onkeyup = (event) => {
  const down = event.type === "keydown";
  halfSpeed = event.shiftKey;
  if (event.code === "Space") {
    event.preventDefault(); // or it would also press the focused button, which may be Arm
    if (down) stop();
  } else if (event.key in arrows.keys) {
    event.preventDefault();
    if (!event.repeat) hold(arrows.keys[event.key], down);
  } else if (event.key === "Enter" && down && !event.repeat && !event.target.closest?.("button")) {
    if ($("alone").offsetParent) $("alone").click(); // its usual key, the space bar, is Stop
  }
};
for (const [id, direction] of [["left", -1], ["right", 1]]) {
  $(id).onpointerdown = () => hold(direction, true);
  $(id).onpointerup = $(id).onpointerleave = $(id).onpointercancel = () => hold(direction, false);
}
$("alone").onchange = () => $("alone").checked || send({ do: "release" });
$("alone").checked = false; // a browser may restore it after a reload
$("arm").onpointerdown = () => {
  stoppedSincePress = false;
};
$("arm").onclick = (event) => {
  const isOutranked = event.detail > 0 && stoppedSincePress; // one finger held Arm, another hit Stop
  if (!isOutranked) send({ do: "arm" });
};
$("stop").onclick = $("stop").onpointerdown = stop;
onblur = onpagehide = document.onvisibilitychange = letGo;
setInterval(drive, DRIVE_EVERY);
