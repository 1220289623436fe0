// `day` has people, files, covered spans, and turns as [start, end, person] sorted by start.
const byId = (id) => document.getElementById(id);
const [overview, timeline, audio] = ["overview", "timeline", "audio"].map(byId);
const LEFT = 96, AXIS = 22, LANE = day.people.length > 12 ? 18 : 30, SHORTEST_VIEW = 2;
const STEPS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400];
const whole = { start: day.start, end: day.end };
let view = whole, selected = -1, playing = null, drag = null;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const plotWidth = () => timeline.clientWidth - LEFT;
const xOf = (time, span) => LEFT + ((time - span.start) / (span.end - span.start)) * plotWidth();
const timeOf = (x, span) => span.start + ((x - LEFT) / plotWidth()) * (span.end - span.start);
const stepFor = (span, most) => STEPS.find((s) => (span.end - span.start) / s <= most) ?? STEPS.at(-1);
const playhead = () => playing.file.offset + audio.currentTime;

function clock(time, withSeconds = true) {
  const hours = Math.floor(time / 3600), two = (n) => String(Math.floor(n) % 60).padStart(2, "0");
  return `${day.clock ? hours % 24 : hours}:${two(time / 60)}${withSeconds ? ":" + two(time) : ""}`;
}

// Drawing

function clearedWithAxis(canvas, span) {
  const height = canvas.clientHeight, pen = canvas.getContext("2d");
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  fill(pen, "#e4e7eb", span.start, span.end, span, 0, height - AXIS);
  for (const [start, end] of day.covered) fill(pen, "#fafbfc", start, end, span, 0, height - AXIS);
  const step = stepFor(span, plotWidth() / 62);
  for (let time = Math.ceil(span.start / step) * step; time < span.end; time += step) {
    fill(pen, "#d9dee4", time, time, span, 0, height - AXIS + 4);
    label(pen, clock(time, step < 60), xOf(time, span), height - 9, "center");
  }
  return pen;
}

function fill(pen, colour, start, end, span, top, height) {
  if (end < span.start || start > span.end) return;
  const left = Math.max(xOf(start, span), LEFT);
  pen.fillStyle = colour;
  pen.fillRect(left, top, Math.max(xOf(Math.min(end, span.end), span) - left, 1), height);
}

function label(pen, text, x, y, align) {
  Object.assign(pen, { fillStyle: "#45515d", textAlign: align });
  pen.fillText(text, x, y, LEFT - 10);
}

// Seconds of speech for each person, in bins of `width` seconds from `first`.
function binned(first, width, count) {
  const rows = day.people.map(() => new Float64Array(count));
  for (const [start, end, person] of day.turns) {
    const from = (start - first) / width, to = Math.min((end - first) / width, count);
    for (let bin = Math.max(Math.floor(from), 0); bin < to; bin++)
      rows[person][bin] += (Math.min(to, bin + 1) - Math.max(from, bin)) * width;
  }
  return rows;
}

const BIN = stepFor(whole, 130), FIRST = Math.floor(day.start / BIN) * BIN;
const BINS = Math.ceil((day.end - FIRST) / BIN), speech = binned(FIRST, BIN, BINS);

function drawOverview() {
  const pen = clearedWithAxis(overview, whole), floor = overview.clientHeight - AXIS;
  const sums = Array.from({ length: BINS }, (_, bin) => speech.reduce((s, row) => s + row[bin], 0));
  const most = Math.max(...sums, 1);
  sums.forEach((_, bin) => {
    let top = floor;
    speech.forEach((row, person) => {
      const height = (row[bin] / most) * (floor - 8), start = FIRST + bin * BIN;
      fill(pen, day.people[person].colour, start, start + 0.86 * BIN, whole, (top -= height), height);
    });
  });
  const amount = (s) => (BIN < 60 ? `${Math.round(s)} s` : `${+(s / 60).toFixed(1)} min`);
  label(pen, amount(most), LEFT - 8, 9, "right");
  label(pen, "speech in", LEFT - 8, floor / 2 - 8, "right");
  label(pen, `each ${amount(BIN)}`, LEFT - 8, floor / 2 + 8, "right");
  label(pen, "0", LEFT - 8, floor - 5, "right");
  if (view.end - view.start < day.end - day.start) {
    fill(pen, "#1d263022", view.start, view.end, whole, 0, floor);
    for (const edge of [view.start, view.end]) fill(pen, "#1d2630", edge, edge, whole, 0, floor);
  }
}

function drawTimeline() {
  const pen = clearedWithAxis(timeline, view), perPixel = (view.end - view.start) / plotWidth();
  day.people.forEach(({ name }, lane) => label(pen, name, LEFT - 8, (lane + 0.5) * LANE, "right"));
  if (perPixel < 2) {
    for (const [start, end, lane] of day.turns)
      fill(pen, day.people[lane].colour, start, end, view, lane * LANE + 4, LANE - 8);
  } else {
    // Turns are thinner than a pixel, so height shows the share of time spoken.
    binned(view.start, 2 * perPixel, Math.ceil(plotWidth() / 2)).forEach((row, lane) => {
      pen.fillStyle = day.people[lane].colour;
      row.forEach((seconds, bin) => {
        const height = Math.min(Math.sqrt(seconds / (2 * perPixel)), 1) * (LANE - 2);
        pen.fillRect(LEFT + 2 * bin, (lane + 0.5) * LANE - height / 2, 2, height);
      });
    });
  }
  if (selected >= 0) {
    const [start, end, lane] = day.turns[selected];
    for (const y of [1, LANE - 3]) fill(pen, "#1d2630", start, end, view, lane * LANE + y, 2);
  }
  if (playing) fill(pen, "#c1121f", playhead(), playhead(), view, 0, timeline.clientHeight - AXIS);
}

// Moving about

function show(start, length) {
  length = clamp(length, SHORTEST_VIEW, day.end - day.start);
  start = clamp(start, day.start, day.end - length);
  view = { start, end: start + length };
  byId("range").textContent = `${clock(view.start)} to ${clock(view.end)}`;
  drawOverview();
  drawTimeline();
}

function zoom(factor, about) {
  const turn = day.turns[selected];
  about ??= turn && turn[0] > view.start && turn[0] < view.end ? turn[0] : (view.start + view.end) / 2;
  factor = Math.max(factor, SHORTEST_VIEW / (view.end - view.start));
  show(about - (about - view.start) * factor, (view.end - view.start) * factor);
}

// The index of the turn nearest the pointer in its lane, within three pixels, or -1.
function turnAt({ offsetX, offsetY }) {
  const time = timeOf(offsetX, view), lane = Math.floor(offsetY / LANE);
  let found = -1, nearest = timeOf(offsetX + 3, view) - time;
  day.turns.forEach(([start, end, person], index) => {
    const distance = Math.max(start - time, time - end, 0);
    if (person === lane && distance < nearest) [found, nearest] = [index, distance];
  });
  return found;
}

function describe([start, end, person]) {
  return `${day.people[person].name} at ${clock(start)}, ${(end - start).toFixed(2)} s`;
}

function select(index) {
  if (!day.turns[index]) return;
  const [start, end] = day.turns[(selected = index)], length = Math.min(view.end - view.start, 300);
  if (length < view.end - view.start || start < view.start || end > view.end)
    show(start - length / 3, length);
  play(start, end);
  byId("status").textContent =
    `${describe(day.turns[index])} (${(start - playing.file.offset).toFixed(2)} s into ${playing.file.name})`;
}

function step(direction) {
  const turn = day.turns[selected], inView = turn && turn[1] > view.start && turn[0] < view.end;
  select(inView ? selected + direction : day.turns.findIndex(([start]) => start >= view.start));
}

// Listening. Playback stops where the covered time does, so excluded stretches stay unheard.

function play(start, end) {
  const file = day.files.findLast((f) => f.offset <= start + 0.001) ?? day.files[0];
  const span = day.covered.find(([from, to]) => from <= start + 0.001 && start < to);
  playing = { file, start, end, stop: Math.min(end, span ? span[1] : start) };
  byId("no-audio").hidden = true;
  if (!span) return audio.pause();
  if (!file.url) return askForAudio();
  if (audio.getAttribute("src") !== file.url || audio.error) audio.src = file.url;
  else if (audio.readyState) seekAndPlay();
}

function seekAndPlay() {
  if (playing.stop <= playing.start) return;
  audio.currentTime = Math.max(playing.start - playing.file.offset, 0);
  audio.play().catch(() => {}); // rejected when the next click interrupts it
}

function followPlayback() {
  if (playhead() >= playing.stop) audio.pause();
  if (audio.paused) return drawTimeline();
  if (playhead() > view.end && !drag) show(playhead(), view.end - view.start);
  else drawTimeline();
  requestAnimationFrame(followPlayback);
}

function togglePlay() {
  if (!audio.paused) audio.pause();
  else play(playing && playhead() > view.start && playhead() < view.end ? playhead() : view.start, day.end);
}

function askForAudio() {
  audio.pause();
  byId("no-audio").hidden = false;
  byId("no-audio").firstElementChild.textContent =
    `The audio of ${playing.file.name} was not found, or this browser cannot play its format. ` +
    "Choose it here; it stays on this computer.";
}

audio.onerror = askForAudio;
audio.onloadedmetadata = seekAndPlay;
audio.onplaying = followPlayback;
audio.ontimeupdate = () => playhead() >= playing.stop && audio.pause(); // hidden tabs draw no frames
audio.onplay = audio.onpause = () => (byId("play").textContent = audio.paused ? "Play" : "Pause");
byId("audio-file").onchange = ({ target }) => {
  playing.file.url = URL.createObjectURL(target.files[0]);
  target.value = "";
  play(playing.start, playing.end);
};

overview.onclick = ({ offsetX }) => {
  const length = Math.min(view.end - view.start, Math.max(2 * BIN, 30));
  show(timeOf(offsetX, whole) - length / 2, length);
};
timeline.onwheel = (event) => {
  event.preventDefault();
  if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
    show(timeOf(LEFT + event.deltaX, view), view.end - view.start);
  else zoom(Math.exp(event.deltaY / 300), timeOf(event.offsetX, view));
};
timeline.onpointerdown = (event) => {
  timeline.setPointerCapture(event.pointerId);
  drag = { x: event.offsetX, view, moved: false };
};
timeline.onpointermove = (event) => {
  if (!drag) return void (timeline.title = turnAt(event) < 0 ? "" : describe(day.turns[turnAt(event)]));
  drag.moved ||= Math.abs(event.offsetX - drag.x) > 4;
  if (drag.moved) show(timeOf(LEFT + drag.x - event.offsetX, drag.view), view.end - view.start);
};
timeline.onpointerup = (event) => {
  if (drag && !drag.moved && event.offsetX >= LEFT) {
    if (turnAt(event) >= 0) select(turnAt(event));
    else play(timeOf(event.offsetX, view), day.end);
  }
  drag = null;
};
timeline.onpointercancel = () => (drag = null);

const actions = {
  "zoom-in": () => zoom(1 / 3), "zoom-out": () => zoom(3), whole: () => show(day.start, Infinity),
  previous: () => step(-1), next: () => step(1), play: togglePlay,
};
const keys = { "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", ArrowLeft: "previous", ArrowRight: "next", " ": "play" };
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
onkeydown = (event) => {
  const presses = event.key === " " && event.target.matches("button, input");
  if (!keys[event.key] || presses || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  actions[keys[event.key]]();
};
for (const button of document.querySelectorAll("[data-hour]"))
  button.onclick = () => {
    show(button.dataset.hour * 3600, 3600);
    overview.scrollIntoView();
  };

timeline.style.height = `${Math.max(day.people.length, 1) * LANE + AXIS}px`;
onresize = () => show(view.start, view.end - view.start);
onresize();
