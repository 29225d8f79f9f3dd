// A block is one interval, [start, duration, tasks, function, queue, resumed, stolen, busy lane ns],
// or several, [start, length, mean tasks, function, count, executing ns].
const isMerged = (block) => block.length === 6;

const IDLE = [233, 234, 237];
const DROPPED_IDLE = [243, 222, 240];
const DROPPED_BUSY = [160, 84, 165];
const BATCH_STOPS = [[205, 50, 40], [238, 175, 50], [60, 170, 140], [33, 102, 172]];
const FUNCTIONS = [[33, 102, 172], [230, 130, 20], [20, 150, 110], [200, 50, 45], [95, 185, 235], [220, 200, 40], [130, 85, 50], [140, 200, 100]];
const MARGIN = { left: 64, right: 36, top: 8, bottom: 28 };
// The least strength at which one worker shows among the others of its line of pixels.
const FAINTEST_WORKER = 0.45;

const canvas = byId("timeline");
const tooltip = byId("tooltip");
const bounds = { time: data.window, rows: [0, data.rows.length] };
let view = { ...bounds };
let dragged = null;
let redrawing = false;

const mix = (from, to, share) => from.map((channel, i) => channel + (to[i] - channel) * share);
const length = ([from, to]) => to - from;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const plotSize = () => [
  Math.max(1, canvas.clientWidth - MARGIN.left - MARGIN.right),
  canvas.clientHeight - MARGIN.top - MARGIN.bottom,
];

const BATCH_COLORS = Array.from({ length: 33 }, (_, size) => {
  const position = (Math.max(size - 1, 0) / 31) * 3;
  const stop = Math.min(Math.floor(position), 2);
  return mix(BATCH_STOPS[stop], BATCH_STOPS[stop + 1], position - stop);
});
const functionColor = (index) => FUNCTIONS[(index ?? 0) % FUNCTIONS.length];

// The index of the first block that ends after an instant.
function firstAfter(blocks, ns) {
  let [low, high] = [0, blocks.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (blocks[middle][0] + blocks[middle][1] > ns) high = middle;
    else low = middle + 1;
  }
  return low;
}

// For each pixel of a line: the time that some spans cover, and their tints weighted by it.
function coverage(width, spans) {
  const sums = new Float32Array(width * 4);
  const [from, scale] = [view.time[0], width / length(view.time)];
  spans((start, end, share, tint) => {
    const [left, right] = [Math.max((start - from) * scale, 0), Math.min((end - from) * scale, width)];
    for (let x = Math.floor(left); x < right; x++) {
      const weight = (Math.min(x + 1, right) - Math.max(x, left)) * share;
      sums[4 * x] += weight;
      for (let i = 0; i < tint.length; i++) sums[4 * x + 1 + i] += weight * tint[i];
    }
  });
  return sums;
}

function line(rows, width) {
  const byBatch = byId("color").value === "batch";
  const recorded = coverage(width, (cover) => rows.forEach(({ blocks }) => {
    for (let i = firstAfter(blocks, view.time[0]); i < blocks.length && blocks[i][0] < view.time[1]; i++) {
      const [start, duration, tasks, index, , executing] = blocks[i];
      cover(start, start + duration, isMerged(blocks[i]) ? executing / duration : 1, byBatch ? [tasks] : functionColor(index));
    }
  }));
  const dropped = coverage(width, (cover) => rows.forEach(({ unrecorded }) => {
    unrecorded.forEach(([start, end, share]) => cover(start, end, 1, [share ?? FAINTEST_WORKER]));
  }));
  const strength = (part, whole) => Math.max(part / Math.max(whole, part), FAINTEST_WORKER * Math.min(part, 1));
  const pixels = new Uint8ClampedArray(width * 4).fill(255);
  for (let at = 0; at < pixels.length; at += 4) {
    let color = IDLE;
    if (dropped[at] > 0) {
      const shade = mix(DROPPED_IDLE, DROPPED_BUSY, dropped[at + 1] > 0 ? strength(dropped[at + 1], dropped[at]) : 0);
      color = mix(color, shade, strength(dropped[at], rows.length - recorded[at]));
    }
    if (recorded[at] > 0) {
      const tint = [1, 2, 3].map((i) => recorded[at + i] / recorded[at]);
      color = mix(color, byBatch ? BATCH_COLORS[Math.round(tint[0])] : tint, strength(recorded[at], rows.length));
    }
    pixels.set(color, at);
  }
  return pixels;
}

// The rows that a line of pixels shows.
function rowsAt(y, height) {
  const row = (y) => Math.floor(view.rows[0] + (y / height) * length(view.rows));
  const first = Math.min(row(y), data.rows.length - 1);
  return [first, Math.max(row(y + 1), first + 1)];
}

function drawRows(context, width, height) {
  const image = context.createImageData(width, height);
  let [drawn, pixels] = [-1, null];
  for (let y = 0; y < height; y++) {
    const [first, end] = rowsAt(y, height);
    const parted = first !== drawn && y > 0 && height / length(view.rows) >= 8;
    if (first !== drawn) [drawn, pixels] = [first, line(data.rows.slice(first, end), width)];
    if (!parted) image.data.set(pixels, y * width * 4);
  }
  context.putImageData(image, MARGIN.left, MARGIN.top);
}

// At most `most` round whole numbers in a range, and the step between them.
function ticks([from, to], most) {
  const least = Math.max((to - from) / most, 1);
  const step = [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(least))).find((step) => step >= least);
  const values = [];
  for (let n = Math.ceil(from / step); n * step <= to && values.length <= most; n++) values.push(n * step);
  return [values, step];
}

function drawAxes(context, width, height) {
  Object.assign(context, { font: "12px system-ui, sans-serif", fillStyle: "#282c34", textBaseline: "middle", textAlign: "center" });
  const [times, step] = ticks(view.time, Math.max(2, width / 100));
  for (const ns of times) {
    const x = MARGIN.left + Math.round(((ns - view.time[0]) / length(view.time)) * width);
    context.fillRect(x, MARGIN.top + height, 1, 5);
    context.fillText(time(ns, step), x, MARGIN.top + height + 16);
  }
  context.textAlign = "right";
  for (const row of ticks([view.rows[0] - 0.5, view.rows[1] - 0.5], 16)[0]) {
    const y = MARGIN.top + ((row + 0.5 - view.rows[0]) / length(view.rows)) * height;
    if (data.rows[row]) context.fillText(data.rows[row].id, MARGIN.left - 8, y);
  }
}

function draw() {
  redrawing = false;
  [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight];
  const context = canvas.getContext("2d");
  drawRows(context, ...plotSize());
  drawAxes(context, ...plotSize());
  const [first, last] = [Math.floor(view.rows[0]), Math.min(Math.ceil(view.rows[1]), data.rows.length) - 1].map((row) => data.rows[row].id);
  const [from, to] = view.time.map((ns) => time(ns, length(view.time) / 200));
  byId("shown").textContent = `${data.unit}s ${first} to ${last}, ${from} to ${to}`;
}

function show(change) {
  view = { ...view, ...change };
  tooltip.hidden = true;
  if (!redrawing) requestAnimationFrame(draw);
  redrawing = true;
}

// Scales an axis about `place` (0 to 1), then moves it by a share of its length.
function adjust(axis, { factor = 1, place = 0.5, shift = 0 }) {
  const old = view[axis];
  const size = Math.min(Math.max(length(old) * factor, axis === "time" ? 10 : 1), length(bounds[axis]));
  const from = clamp(old[0] + place * (length(old) - size) + shift * size, bounds[axis][0], bounds[axis][1] - size);
  show({ [axis]: [from, from + size] });
}

function describeBlock(block) {
  const [start, duration, tasks, index] = block;
  const name = data.functions[index];
  if (isMerged(block)) {
    return [`${block[4]} intervals from ${time(start, duration / 10)}`, `executing ${time(block[5])} of ${time(duration)}`, `mean batch ${tasks}`, name && `longest: ${name}`];
  }
  const [queue, resumed, stolen, busy] = block.slice(4);
  const origin = [["start", "resume"][resumed], ["popped", "stolen"][stolen], queue !== null && `queue ${queue}`];
  const running = busy !== null && duration > 0 ? `, ${(busy / duration).toFixed(1)} running on average` : "";
  return [name, `${time(duration)} from ${time(start, duration / 10)}`, data.mode === "thread" && `batch of ${tasks}${running}`, origin.filter(Boolean).join(", ")];
}

// What is under the pointer: of several rows in one line, the first that was executing.
function describe(rows, ns, nsPerPixel) {
  const blockAt = ({ blocks }) => {
    const block = blocks[firstAfter(blocks, ns - nsPerPixel / 2)];
    return block && block[0] <= ns + nsPerPixel / 2 ? block : null;
  };
  const row = rows.find(blockAt) ?? rows[0];
  const stretch = row.unrecorded.find(([start, end]) => start <= ns && ns < end);
  let lines = ["idle or scheduling"];
  if (blockAt(row)) lines = describeBlock(blockAt(row));
  else if (stretch) lines = [`not recorded (${row.dropped} intervals dropped)`, stretch[2] !== null && `executing ${percent(stretch[2])}, by its time buckets`];
  return [`${data.unit} ${row.id}${row.sm === null ? "" : `, SM ${row.sm}`}`, ...lines].filter(Boolean).join("\n");
}

// The pointer's place in the plot, from 0 to 1 each way.
function placeOf(event) {
  const [width, height] = plotSize();
  return [(event.offsetX - MARGIN.left) / width, (event.offsetY - MARGIN.top) / height];
}

function hover(event) {
  const [[x, y], [width, height]] = [placeOf(event), plotSize()];
  tooltip.hidden = x < 0 || x >= 1 || y < 0 || y >= 1;
  if (tooltip.hidden) return;
  const rows = data.rows.slice(...rowsAt(Math.floor(y * height), height));
  tooltip.textContent = describe(rows, view.time[0] + x * length(view.time), length(view.time) / width);
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20))}px`;
  tooltip.style.top = `${event.clientY + 16}px`;
}

function showLegend() {
  const entries = byId("color").value === "batch"
    ? [1, 8, 16, 24, 32].map((size) => [`batch of ${size}`, BATCH_COLORS[size]])
    : (data.functions.length ? data.functions : ["executing"]).slice(0, 32).map((name, index) => [name, functionColor(index)]);
  entries.push(["idle or scheduling", IDLE]);
  if (data.rows.some((row) => row.unrecorded.length)) {
    entries.push(["not recorded: idle", DROPPED_IDLE], ["not recorded: executing", DROPPED_BUSY]);
  }
  byId("legend").replaceChildren();
  for (const [label, color] of entries) {
    const entry = append(byId("legend"), "span");
    append(entry, "i").style.background = `rgb(${color.map(Math.round)})`;
    entry.append(label);
  }
}

const KEYS = {
  "+": ["time", { factor: 0.5 }], "=": ["time", { factor: 0.5 }], "-": ["time", { factor: 2 }],
  PageUp: ["rows", { factor: 0.5 }], PageDown: ["rows", { factor: 2 }],
  ArrowLeft: ["time", { shift: -0.2 }], ArrowRight: ["time", { shift: 0.2 }],
  ArrowUp: ["rows", { shift: -0.2 }], ArrowDown: ["rows", { shift: 0.2 }],
};

canvas.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey) return;
  if (event.key === "0") show(bounds);
  if (!KEYS[event.key]) return;
  event.preventDefault();
  adjust(...KEYS[event.key]);
});
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const [x, y] = placeOf(event).map((place) => clamp(place, 0, 1));
  const factor = 2 ** clamp((event.deltaY || event.deltaX) / (event.deltaMode ? 6 : 200), -1, 1);
  adjust(event.shiftKey ? "rows" : "time", { factor, place: event.shiftKey ? y : x });
}, { passive: false });
canvas.addEventListener("pointerdown", (event) => {
  dragged = placeOf(event);
  canvas.setPointerCapture(event.pointerId);
});
canvas.addEventListener("pointermove", (event) => {
  if (!dragged) return hover(event);
  const now = placeOf(event);
  ["time", "rows"].forEach((axis, i) => adjust(axis, { shift: dragged[i] - now[i] }));
  dragged = now;
});
canvas.addEventListener("lostpointercapture", () => (dragged = null));
canvas.addEventListener("pointerleave", () => (tooltip.hidden = true));
canvas.addEventListener("dblclick", () => show(bounds));
byId("reset").addEventListener("click", () => show(bounds));
byId("color").addEventListener("change", () => {
  showLegend();
  show({});
});
addEventListener("resize", () => show({}));

if (data.mode !== "thread") byId("color").value = "function";
byId("color").disabled = data.mode !== "thread" || data.functions.length === 0;
byId("merged").hidden = !data.rows.some((row) => row.blocks.some(isMerged));
showLegend();
draw();
