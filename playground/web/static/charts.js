// Draws Slack's `data_visualization` and `table` blocks.
import { h } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, TOP] = [380, 170, 46, 8];
const COLORS = "#1f5fa8 #e08a1e #14806a #c0263c #8250c4 #7a5c3e #d9579b #64748b #9aa51c #19a7c4 #16293f #f0a890".split(" ");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
const exact = new Intl.NumberFormat("en", { maximumFractionDigits: 10 });

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const tip = ({ label, value }) => shape("title", {}, `${label}: ${exact.format(value)}`);

export function drawTable({ rows: [header, ...rows], column_settings: settings = [] }) {
  const line = (tag, row) => h("tr", {}, row.map((cell, at) => h(`${tag}.${settings[at]?.align ?? ""}`, {}, cell.text)));
  return h("div.table", {}, h("table", {}, line("th", header), rows.map((row) => line("td", row))));
}

export function drawChart({ title, chart }) {
  const [height, shapes, names] = chart.type === "pie" ? pie(chart.segments) : onAxes(chart);
  const key = (name, at) =>
    h("span", {}, shape("svg", { viewBox: "0 0 2 2" }, shape("circle", { cx: 1, cy: 1, r: 1, fill: COLORS[at] })), name);
  return h(
    "figure.chart",
    {},
    h("figcaption", {}, title),
    shape("svg", { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": `${chart.type} chart: ${title}` }, shapes),
    h("div.context", {}, names.map(key)),
  );
}

function pie(segments) {
  const total = segments.reduce((sum, { value }) => sum + value, 0);
  const centre = { cx: WIDTH / 2, cy: HEIGHT / 2 };
  let before = 0;
  // Each slice is one dash of a circle's outline, which is as thick as the pie's radius.
  const slices = segments.map((segment, at) => {
    const share = (100 * segment.value) / total;
    const turn = `rotate(${before * 3.6 - 90} ${centre.cx} ${centre.cy})`;
    before += share;
    const dash = { pathLength: 100, "stroke-dasharray": `${share} 100`, "stroke-width": 80, "stroke-linecap": "butt" };
    return shape("circle", { ...centre, r: 40, ...dash, stroke: COLORS[at], transform: turn }, tip(segment));
  });
  return [HEIGHT, slices, segments.map(({ label, value }) => `${label} ${Math.round((100 * value) / total)}%`)];
}

/** Round numbers that span the values and zero. */
function ticksFor(values) {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rough = (high - low || 1) / 4;
  const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(Math.ceil(high / step) - first, 1) + 1 }, (_, at) => (first + at) * step);
}

function onAxes({ type, series, axis_config: { categories, x_label: caption } }) {
  const ticks = ticksFor(series.flatMap(({ data }) => data.map(({ value }) => value)));
  const band = (WIDTH - LEFT) / categories.length;
  const x = (label) => LEFT + band * (categories.indexOf(label) + 0.5);
  const y = (value) => HEIGHT - ((HEIGHT - TOP) * (value - ticks[0])) / (ticks.at(-1) - ticks[0]);

  const grid = ticks.map((tick) => [
    shape("path", { class: "grid", d: `M${LEFT} ${y(tick)}H${WIDTH}` }),
    shape("text", { x: LEFT - 6, y: y(tick) + 4, "text-anchor": "end" }, short.format(tick)),
  ]);
  const longest = 6.5 * Math.max(...categories.map((label) => label.length));
  const below = HEIGHT + 15;
  const placed = (label) =>
    longest > band
      ? { "text-anchor": "end", transform: `translate(${x(label) + 4} ${below - 6}) rotate(-65)` }
      : { "text-anchor": "middle", x: x(label), y: below };
  const bottom = below + (longest > band ? longest * 0.9 : 0) + (caption ? 16 : 0);
  const labels = [
    categories.map((label) => shape("text", placed(label), label)),
    caption && shape("text", { x: (LEFT + WIDTH) / 2, y: bottom, "text-anchor": "middle" }, caption),
  ];

  const bars = ({ data }, at) =>
    data.map((point) => {
      const width = (band * 0.7) / series.length;
      const [top, height] = [Math.min(y(point.value), y(0)), Math.abs(y(point.value) - y(0))];
      return shape("rect", { x: x(point.label) - band * 0.35 + at * width, y: top, width, height, fill: COLORS[at] }, tip(point));
    });
  const line = ({ data }, at) => {
    const path = `M${data.map(({ label, value }) => `${x(label)} ${y(value)}`).join("L")}`;
    return [
      type === "area" && shape("path", { d: `${path}V${y(0)}H${x(data[0].label)}Z`, fill: COLORS[at], opacity: 0.2 }),
      shape("path", { d: path, stroke: COLORS[at] }),
      data.map((point) => shape("circle", { cx: x(point.label), cy: y(point.value), r: 3, fill: COLORS[at] }, tip(point))),
    ];
  };
  return [bottom + 5, [grid, labels, series.map(type === "bar" ? bars : line)], series.map(({ name }) => name)];
}
