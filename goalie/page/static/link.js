// The link to goalie. It asks for one snapshot after another, and notices when they stop coming.

const LOOK_EVERY = 50; // milliseconds
const ANSWER_WITHIN = 650;

let socket;
let seen = null; // the time of the newest snapshot, by which goalie knows an order's age
let stopIsOwed = false;
let orderedSinceLook = false; // if so, the next snapshot does not show that order yet

export function send(order) {
  orderedSinceLook = order.do !== "look";
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ ...order, seen }));
}

export function sendStop() {
  stopIsOwed = true; // until a snapshot shows that the link has carried it
  send({ do: "stop" });
}

export function connect(onSnapshot, onLoss) {
  let overdue, nextLook;
  let lookFollowsStop = false;
  const look = () => {
    lookFollowsStop = stopIsOwed;
    send({ do: "look" });
    overdue = setTimeout(onLoss, ANSWER_WITHIN);
  };
  socket = new WebSocket(`ws://${location.host}/live`);
  socket.onopen = () => {
    if (stopIsOwed) send({ do: "stop" });
    look();
  };
  socket.onmessage = ({ data }) => {
    [overdue, nextLook].forEach(clearTimeout);
    nextLook = setTimeout(look, LOOK_EVERY);
    if (lookFollowsStop) stopIsOwed = false;
    const snapshot = JSON.parse(data);
    seen = snapshot.time;
    onSnapshot({ ...snapshot, isBehind: orderedSinceLook });
  };
  socket.onclose = () => {
    [overdue, nextLook].forEach(clearTimeout);
    onLoss();
    setTimeout(connect, 1000, onSnapshot, onLoss);
  };
}
