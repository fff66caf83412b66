// One kind of chart: layers over shared axes, with a read-out that follows the pointer or the arrow keys.
// A layer is {kind, colour, label, points}. Points are [x, y] for a line, [from, to, y] for bars,
// [from, to, low, high] for a band, and [from, to] for spans.

const MARGIN = { left: 40, right: 10, top: 16, bottom: 24 };
const PAINT = { line: "stroke", dashed: "stroke dashed", bars: "solid", band: "wash", spans: "wash" };

function roundStep(span, count) {
  const power = 10 ** Math.floor(Math.log10(span / count));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => span / step <= count);
}

function multiples(from, to, step) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step + 1e-9) - first + 1 }, (_, index) => (first + index) * step);
}

function countTicks(from, to, room) {
  return multiples(from, to, Math.max(1, roundStep(to - from || 1, room))).map((x) => [x, whole(x)]);
}

function dateTicks(from, to, room, frequency = data.frequency) {
  const step = [1, 2, 7, 14].find((days) => (to - from) / days <= room);
  if (step && frequency !== "month") return multiples(from, to, step).map((day) => [day, shortDate(day)]);
  const months = [1, 2, 3, 6, 12, 24].find((count) => (to - from) / (30.5 * count) <= room) ?? 60;
  const monthOf = (date) => date.getUTCFullYear() * 12 + date.getUTCMonth();
  return multiples(from, to, 1)
    .filter((day) => dateOf(day).getUTCDate() === 1 && monthOf(dateOf(day)) % months === 0)
    .map((day) => [day, to - from > 300 || frequency === "month" ? monthDate(day) : shortDate(day)]);
}

function heightOf({ kind, points }) {
  return kind === "spans" ? 0 : Math.max(0, ...points.map((point) => point.at(-1)));
}

function drawLayer({ kind, colour, points, dots }, x, y, top) {
  const box = (from, to, low, high) => `M${from},${y(low)}H${to}V${y(high)}H${from}Z`;
  const bar = ([from, to, value]) => {
    const gap = Math.min((x(to) - x(from)) * 0.12, 3);
    return box(x(from) + gap, x(to) - gap, 0, value);
  };
  const segment = {
    bars: bar,
    band: ([from, to, low, high]) => box(x(from), x(to), low, high),
    spans: ([from, to]) => box(x(from), x(to), 0, top),
  }[kind];
  const path = points.map(segment ?? (([at, value], index) => `${index ? "L" : "M"}${x(at)},${y(value)}`));
  const marks = dots ? points.map(([at, value]) => shape("circle", { class: "solid", cx: x(at), cy: y(value), r: 3 })) : [];
  const [from, to, tallest] = kind === "bars" ? points.reduce((best, point) => (point[2] > best[2] ? point : best)) : [];
  if (tallest > top) {
    const beside = x(from) > MARGIN.left + 60 ? { x: x(from) - 3, "text-anchor": "end" } : { x: x(to) + 3 };
    marks.push(shape("text", { class: "over", y: y(top) + 13, ...beside }, `↑ ${whole(tallest)}`));
  }
  return shape("g", { class: colour }, shape("path", { class: PAINT[kind], d: path.join("") }), ...marks);
}

function drawAxes(chart, x, y, levels, width) {
  const room = Math.max(2, Math.floor((width - MARGIN.left) / 70));
  const label = (text, at, level, anchor) => shape("text", { x: at, y: level, "text-anchor": anchor }, text);
  const anchor = (at, edge) => (at > width - edge ? "end" : "middle");
  return [
    ...levels.flatMap((level) => [
      shape("path", { class: "grid", d: `M${MARGIN.left},${y(level)}H${width - MARGIN.right}` }),
      label((chart.format ?? compact)(level), MARGIN.left - 6, y(level) + 4, "end"),
    ]),
    ...chart.ticks(chart.from, chart.to, room).map(([at, text]) => label(text, x(at), y(levels[0]) + 17, anchor(x(at), 4 * text.length))),
    ...(chart.rules ?? []).flatMap(([at, text]) => [
      shape("path", { class: "rule", d: `M${x(at)},${MARGIN.top - 2}V${y(levels[0])}` }),
      label(text, x(at), 10, x(at) < MARGIN.left + 30 ? "start" : anchor(x(at), 50)),
    ]),
  ];
}

// `readings` are [x, lines of text].
function addReadout(svg, readings, x, width, bottom) {
  const cursor = svg.appendChild(shape("path", { class: "cursor" }));
  const output = element("output");
  let shown = null;
  const show = (index) => {
    shown = index;
    const [at, lines] = readings[index] ?? [];
    output.textContent = lines?.filter(Boolean).join("\n") ?? "";
    cursor.setAttribute("d", lines ? `M${x(at)},${MARGIN.top}V${bottom}` : "");
    if (lines) output.style.left = `${Math.max(0, x(at) > width / 2 ? x(at) - output.offsetWidth - 10 : x(at) + 10)}px`;
  };
  svg.onpointermove = svg.onpointerdown = ({ clientX }) => {
    const distances = readings.map(([at]) => Math.abs(x(at) - clientX + svg.getBoundingClientRect().left));
    show(distances.indexOf(Math.min(...distances)));
  };
  svg.onpointerleave = ({ pointerType }) => pointerType === "mouse" && show(null);
  svg.addEventListener("blur", () => show(null));
  svg.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    show(((shown ?? (step > 0 ? -1 : 0)) + step + readings.length) % readings.length);
  };
  return output;
}

function swatch(kind) {
  const [width, d] = PAINT[kind].includes("stroke") ? [23, "M0,5H23"] : [12, "M0,0H12V10H0Z"];
  return shape("svg", { width, height: 10, "aria-hidden": true }, shape("path", { class: PAINT[kind], d }));
}

function drawChart(holder, chart) {
  const layers = chart.layers.filter((layer) => layer.points.length);
  const width = holder.clientWidth;
  const height = chart.height ?? 190;
  const floor = chart.floor ?? 0;
  const highest = chart.ceiling ?? (Math.max(...layers.map(heightOf)) || 1);
  const step = Math.max(roundStep(highest - floor, Math.floor(height / 36)), chart.leastStep ?? 0);
  const top = Math.ceil(highest / step - 1e-9) * step;
  const bottom = Math.floor(floor / step + 1e-9) * step;
  const x = (at) => MARGIN.left + ((at - chart.from) / (chart.to - chart.from)) * (width - MARGIN.left - MARGIN.right);
  const y = (value) => MARGIN.top + ((top - Math.min(value, top)) / (top - bottom)) * (height - MARGIN.top - MARGIN.bottom);
  const svg = shape(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, tabindex: 0, role: "img", "aria-label": `${chart.title}. The arrow keys read out its values.` },
    ...drawAxes(chart, x, y, multiples(bottom - step / 2, top, step).map((level) => level + 0), width),
    ...layers.map((layer) => drawLayer(layer, x, y, top)),
  );
  const keys = layers.map(({ kind, colour, label }) => element("li", { class: colour }, swatch(kind), label));
  holder.replaceChildren(svg, addReadout(svg, chart.readings, x, width, y(bottom)), element("ul", { class: "legend" }, ...keys));
}

const charts = new Map();

function showChart(id, chart) {
  charts.set(byId(id), chart);
  drawChart(byId(id), chart);
}

addEventListener("resize", () => charts.forEach((chart, holder) => holder.clientWidth && drawChart(holder, chart)));
