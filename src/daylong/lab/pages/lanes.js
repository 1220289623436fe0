// Drawing the day. `day` has lanes, gaps as [start, end, kind], and turns in milliseconds.
const byId = (id) => document.getElementById(id);
const [overview, ruler, timeline] = ["overview", "ruler", "timeline"].map(byId);
const LEFT = 92, AXIS = 22, LANE = day.lanes.length > 12 ? 20 : 30;
const STEPS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400];
const INK = "#1d2630", CRY = "#b3001b";
const whole = { start: day.start, end: day.end };
let view = whole, selected = -1;

function unpacked(flat) {
  const rows = [];
  for (let at = 0; at < flat.length; at += 3) rows.push([flat[at] / 1000, (flat[at] + flat[at + 1]) / 1000, flat[at + 2]]);
  return rows;
}
const turns = unpacked(day.turns), cries = unpacked(day.cries); // [start, end, lane], by start

const plotWidth = () => timeline.clientWidth - LEFT;
const xOf = (time, span) => LEFT + ((time - span.start) / (span.end - span.start)) * plotWidth();
const timeOf = (x, span) => span.start + ((x - LEFT) / plotWidth()) * (span.end - span.start);
const stepFor = (span, most) => STEPS.find((s) => (span.end - span.start) / s <= most) ?? STEPS.at(-1);

function clock(time, withSeconds = true) {
  const hours = Math.floor(time / 3600), two = (n) => String(Math.floor(n) % 60).padStart(2, "0");
  return `${day.clock ? hours % 24 : hours}:${two(time / 60)}${withSeconds ? ":" + two(time) : ""}`;
}

// Each kind of gap differs in pattern as well as in colour. The legend and the table use these too.
const TILES = {
  excluded: tile("#f9e9e6", "#d9958a", (pen) => { for (let x = 0; x < 8; x++) pen.fillRect(x, 7 - x, 1.5, 1); }),
  "not recorded": tile("#d5dae0"),
  "not analysed": tile("#eef0f3", "#9aa5b1", (pen) => pen.fillRect(3, 3, 1.5, 1.5)),
  silent: tile("#ebf5fb"),
};

function tile(ground, ink, draw) {
  const canvas = Object.assign(document.createElement("canvas"), { width: 8, height: 8 });
  const pen = canvas.getContext("2d");
  pen.fillStyle = ground;
  pen.fillRect(0, 0, 8, 8);
  pen.fillStyle = ink;
  draw?.(pen);
  return canvas;
}

for (const [kind, canvas] of Object.entries(TILES)) {
  const image = `url(${canvas.toDataURL()})`;
  for (const element of document.querySelectorAll(`[data-gap="${kind}"]`)) element.style.backgroundImage = image;
}

byId("cry-key")?.style.setProperty("background", CRY);

function cleared(canvas) {
  const pen = canvas.getContext("2d");
  [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map((n) => n * devicePixelRatio);
  pen.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
}

function fill(pen, style, start, end, span, top, height) {
  if (end < span.start || start > span.end) return;
  const left = Math.max(xOf(start, span), LEFT);
  pen.fillStyle = style;
  pen.fillRect(left, top, Math.max(xOf(Math.min(end, span.end), span) - left, 1), height);
}

function label(pen, text, x, y, align) {
  Object.assign(pen, { fillStyle: "#45515d", textAlign: align });
  pen.fillText(text, x, y);
}

function ticks(span) {
  const step = stepFor(span, plotWidth() / 66), first = Math.ceil(span.start / step);
  return Array.from({ length: Math.ceil(span.end / step) - first }, (_, n) => [(first + n) * step, step < 60]);
}

function drawGround(pen, span, top, height) {
  for (const [start, end, kind] of day.gaps) {
    const isSliver = kind === "silent" && xOf(end, span) - xOf(start, span) < 6;
    if (!isSliver) fill(pen, pen.createPattern(TILES[kind], "repeat"), start, end, span, top, height);
  }
}

function drawGrid(pen, span, height) {
  for (const [time] of ticks(span)) fill(pen, "#1d263018", time, time, span, 0, height);
}

function drawTimes(pen, span, y) {
  for (const [time, withSeconds] of ticks(span))
    if (xOf(time, span) < LEFT + plotWidth() - 22) label(pen, clock(time, withSeconds), xOf(time, span), y, "center");
}

// Seconds in each lane, in bins of `width` seconds from `first`.
function binned(stretches, first, width, count) {
  const rows = day.lanes.map(() => new Float64Array(count));
  for (const [start, end, lane] of stretches) {
    const from = (start - first) / width, to = Math.min((end - first) / width, count);
    for (let bin = Math.max(Math.floor(from), 0); bin < to; bin++)
      rows[lane][bin] += (Math.min(to, bin + 1) - Math.max(from, bin)) * width;
  }
  return rows;
}

const BIN = stepFor(whole, 130), FIRST = Math.floor(day.start / BIN) * BIN, BINS = Math.ceil((day.end - FIRST) / BIN);
const speech = binned(turns, FIRST, BIN, BINS).filter((_, lane) => day.lanes[lane].person);

function drawOverview() {
  const pen = cleared(overview), floor = overview.clientHeight - AXIS;
  drawGround(pen, whole, 0, floor);
  drawGrid(pen, whole, floor + 4);
  drawTimes(pen, whole, floor + 13);
  const sums = Array.from({ length: BINS }, (_, bin) => speech.reduce((s, row) => s + row[bin], 0));
  const most = Math.max(...sums, 1);
  sums.forEach((_, bin) => {
    let top = floor;
    speech.forEach((row, lane) => {
      const height = (row[bin] / most) * (floor - 8), start = FIRST + bin * BIN;
      fill(pen, day.lanes[lane].colour, start, start + 0.86 * BIN, whole, (top -= height), height);
    });
  });
  const amount = (s) => (BIN < 60 ? `${Math.round(s)} s` : `${+(s / 60).toFixed(1)} min`);
  label(pen, amount(most), LEFT - 8, 9, "right");
  label(pen, "speech in", LEFT - 8, floor / 2 - 8, "right");
  label(pen, `each ${amount(BIN)}`, LEFT - 8, floor / 2 + 8, "right");
  label(pen, "0", LEFT - 8, floor - 5, "right");
  if (view.end - view.start < day.end - day.start) {
    fill(pen, "#1d263022", view.start, view.end, whole, 0, floor);
    for (const edge of [view.start, view.end]) fill(pen, INK, edge, edge, whole, 0, floor);
  }
}

// The times, and under them each gap's word where it fits.
function drawRuler() {
  const pen = cleared(ruler);
  drawTimes(pen, view, 9);
  drawGround(pen, view, 18, 18);
  for (const [start, end, kind] of day.gaps) {
    const left = xOf(Math.max(start, view.start), view), right = xOf(Math.min(end, view.end), view);
    if (right - left > pen.measureText(kind).width + 2) label(pen, kind, (left + right) / 2, 28, "center");
  }
}

function drawTimeline() {
  const pen = cleared(timeline), perPixel = (view.end - view.start) / plotWidth();
  drawGround(pen, view, 0, timeline.clientHeight);
  drawGrid(pen, view, timeline.clientHeight);
  for (const [stretches, colour] of [[turns, null], [cries, CRY]]) {
    if (perPixel < 2) {
      for (const [start, end, lane] of stretches)
        fill(pen, colour ?? day.lanes[lane].colour, start, end, view, lane * LANE + 4, LANE - 8);
      continue;
    }
    // Turns are thinner than a pixel, so height shows the share of the time that they fill.
    binned(stretches, view.start, 2 * perPixel, Math.ceil(plotWidth() / 2)).forEach((row, lane) => {
      pen.fillStyle = colour ?? day.lanes[lane].colour;
      row.forEach((seconds, bin) => {
        const height = Math.min(Math.sqrt(seconds / (2 * perPixel)), 1) * (LANE - 2);
        if (height) pen.fillRect(LEFT + 2 * bin, (lane + 0.5) * LANE - height / 2, 2, height);
      });
    });
  }
  if (selected >= 0) {
    const [start, end, lane] = turns[selected];
    for (const y of [1, LANE - 3]) fill(pen, INK, start, end, view, lane * LANE + y, 2);
  }
}
