// Moving about the day, and choosing what to hear.
const SHORTEST_VIEW = 2, TOUCHING = 0.001;
const WHY_UNHEARD = {
  excluded: "was excluded, and is never played",
  "not recorded": "was not recorded",
  "not analysed": "was not analysed",
};
let drag = null, lastPlayhead = null, frame = 0;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const inView = (time) => time >= view.start && time <= view.end;
const say = (text) => (byId("status").textContent = text);
const gapAt = (time) => day.gaps.find(([start, end, kind]) => kind in WHY_UNHEARD && start <= time + TOUCHING && time + TOUCHING < end);
const explain = ([start, end, kind]) => `${clock(start)} to ${clock(end)} ${WHY_UNHEARD[kind]}.`;

function show(start, length) {
  length = clamp(length, SHORTEST_VIEW, day.end - day.start);
  start = clamp(start, day.start, day.end - length);
  view = { start, end: start + length };
  byId("range").textContent = `${clock(view.start)} to ${clock(view.end)}`;
  drawOverview();
  drawRuler();
  drawTimeline();
  placePlayhead();
}

function zoom(factor, about) {
  const turn = turns[selected];
  about ??= turn && inView(turn[0]) ? turn[0] : (view.start + view.end) / 2;
  factor = Math.max(factor, SHORTEST_VIEW / (view.end - view.start));
  show(about - (about - view.start) * factor, (view.end - view.start) * factor);
}

// The index of the turn nearest the pointer in its lane, within three pixels, or -1.
function turnAt({ offsetX, offsetY }) {
  const time = timeOf(offsetX, view), lane = Math.floor(offsetY / LANE);
  let found = -1, nearest = timeOf(offsetX + 3, view) - time;
  turns.forEach(([start, end, own], index) => {
    const distance = Math.max(start - time, time - end, 0);
    if (own === lane && distance < nearest) [found, nearest] = [index, distance];
  });
  return found;
}

function describe([start, end, lane]) {
  const crying = cries.some(([from, to, own]) => own === lane && from < end && to > start);
  return `${day.lanes[lane].name}${crying ? " crying" : ""} at ${clock(start)}, ${(end - start).toFixed(2)} s`;
}

function select(index) {
  if (!turns[index]) return;
  const [start, end, lane] = turns[(selected = index)], length = Math.min(view.end - view.start, 300);
  const fits = length === view.end - view.start && inView(start) && inView(end);
  show(fits ? view.start : start - length / 3, length);
  const name = byId("names").children[lane];
  name.style.scrollMarginTop = `${byId("controls").offsetHeight}px`;
  name.scrollIntoView({ block: "nearest" });
  const part = day.parts.findLast((part) => part.start <= start + TOUCHING);
  say(`${describe(turns[index])} (${Math.abs(start - part.offset).toFixed(2)} s into ${part.name})`);
  play(start, end);
}

function step(direction) {
  const turn = turns[selected], visible = turn && turn[1] > view.start && turn[0] < view.end;
  select(visible ? selected + direction : turns.findIndex(([start]) => start >= view.start));
}

// Play on from a time, or from the end of the gap that it lies in, up to the next gap.
function playOn(time) {
  const span = day.covered.find(([, end]) => end > time + 0.05), gap = gapAt(time);
  const skipped = gap ? `${explain(gap)} ` : "";
  if (!span) return say(`${skipped}There is nothing to play after ${clock(time)}.`);
  const start = Math.max(span[0], time), after = gapAt(span[1]);
  if (!inView(start)) show(start, view.end - view.start);
  say(`${skipped}Playing from ${clock(start)}.`);
  play(start, span[1], () => say(after ? `Stopped: ${explain(after)}` : "That was the end of the day."));
}

function togglePlay() {
  if (!audio.paused) return audio.pause();
  if (!playing || !audio.readyState || !inView(playhead())) return playOn(view.start);
  playOn(Math.abs(playhead() - playing.end) < 0.05 ? playing.end : playhead());
}

function placePlayhead() {
  const line = byId("playhead");
  line.hidden = !playing || !audio.readyState || !inView(playhead());
  if (!line.hidden) line.style.left = `${xOf(playhead(), view)}px`;
}

// The view turns its page only as the playhead runs off it, so it stays wherever someone moves it.
function follow() {
  cancelAnimationFrame(frame);
  if (!drag && lastPlayhead !== null && inView(lastPlayhead) && playhead() > view.end) show(playhead(), view.end - view.start);
  lastPlayhead = audio.paused ? null : playhead();
  placePlayhead();
  if (!audio.paused) frame = requestAnimationFrame(follow);
}
audio.addEventListener("playing", follow);
navigator.mediaSession?.setActionHandler("play", togglePlay);

overview.onclick = ({ offsetX }) => {
  const length = Math.min(view.end - view.start, Math.max(2 * BIN, 30)), time = timeOf(offsetX, whole);
  show(time - length / 2, length);
  if (gapAt(time)) say(explain(gapAt(time)));
};
timeline.onwheel = (event) => {
  event.preventDefault();
  if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) show(timeOf(LEFT + event.deltaX, view), view.end - view.start);
  else zoom(Math.exp(event.deltaY / 300), timeOf(event.offsetX, view));
};
timeline.onpointerdown = (event) => {
  timeline.setPointerCapture(event.pointerId);
  drag = { x: event.offsetX, view, moved: false };
};
timeline.onpointermove = (event) => {
  if (drag) {
    drag.moved ||= Math.abs(event.offsetX - drag.x) > 4;
    if (drag.moved) show(timeOf(LEFT + drag.x - event.offsetX, drag.view), view.end - view.start);
    return;
  }
  const turn = turns[turnAt(event)], gap = gapAt(timeOf(event.offsetX, view));
  timeline.title = gap ? explain(gap) : turn ? describe(turn) : "";
};
timeline.onpointerup = (event) => {
  const clicked = drag && !drag.moved, time = timeOf(event.offsetX, view);
  drag = null;
  if (!clicked) return;
  if (gapAt(time)) {
    audio.pause();
    say(explain(gapAt(time)));
  } else if (turnAt(event) >= 0) select(turnAt(event));
  else playOn(time);
};
timeline.onpointercancel = () => (drag = null);

const actions = {
  "zoom-in": () => zoom(1 / 3), "zoom-out": () => zoom(3), whole: () => show(day.start, Infinity),
  previous: () => step(-1), next: () => step(1), play: togglePlay,
};
const keys = { "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", ArrowLeft: "previous", ArrowRight: "next", " ": "play" };
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
onkeydown = (event) => {
  const isTheirs = event.target.closest(event.key === " " ? ".scroll, input, button" : ".scroll, input");
  if (!keys[event.key] || isTheirs || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  actions[keys[event.key]]();
};

for (const button of document.querySelectorAll("[data-hour]"))
  button.onclick = () => {
    show(button.dataset.hour * 3600, 3600);
    timeline.focus({ preventScroll: true });
    overview.scrollIntoView();
  };
for (const choice of document.getElementsByName("measure")) {
  choice.onchange = () => {
    for (const table of byId("hours").children) table.hidden = table.dataset.measure !== choice.value;
  };
}

byId("lanes").style.cssText = `--lane: ${LANE}px; --left: ${LEFT}px`;
timeline.style.height = `${Math.max(day.lanes.length, 1) * LANE}px`;
onresize = () => show(view.start, view.end - view.start);
onresize();
