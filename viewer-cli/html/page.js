// Names reach the page only through textContent, so none can become markup.
import flamegraph from "d3-flame-graph";
import { select } from "d3-selection";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import "./page.css";

const data = JSON.parse(document.getElementById("data").textContent);
const MB = 1024 * 1024;
const COLORS = ["#1f6fb5", "#c8372d", "#2e8b57", "#d98a00", "#7b4fa6", "#00868b", "#8a5a44", "#c2509e", "#566273"];

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function bytesText(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toPrecision(3))} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

function showAnswer() {
  document.title = add(document.body, "h1", data.title).textContent;
  const box = Object.assign(add(document.body, "div", "", data.verdict), { id: "answer" });
  for (const text of data.answer) add(box, "p", text.replace(/^- /, ""), text.startsWith("- ") ? "item" : "");
}

function plot(box, chart) {
  const logarithmic = chart.x_unit === "bytes";
  const inUnit = (values) => (chart.y_unit === "MB" ? values.map((value) => (value === null ? null : value / MB)) : values);
  const series = chart.series.map((line, i) => ({ label: line.name, stroke: COLORS[i % COLORS.length], width: 1.5, spanGaps: true, points: { show: false } }));
  const xAxis = logarithmic
    ? { label: "allocation since birth", values: (_, ticks) => ticks.map((tick) => (tick === null ? "" : bytesText(tick))), space: 70 }
    : { label: "seconds" };
  const options = {
    width: box.clientWidth,
    height: 260,
    scales: { x: { time: false, ...(logarithmic ? { distr: 3, log: 2 } : {}) }, y: { range: (_, low, high) => [0, high > 0 ? high * 1.05 : 1] } },
    axes: [xAxis, { label: chart.y_unit }],
    series: [{ label: logarithmic ? "age" : "seconds" }, ...series],
  };
  const made = new uPlot(options, [chart.x, ...chart.series.map((line) => inUnit(line.values))], box);
  addEventListener("resize", () => made.setSize({ width: box.clientWidth, height: options.height }));
}

function heatMap(box, columns) {
  const ages = Math.max(1, ...columns.map((column) => column.length));
  const most = Math.max(1, ...columns.flat());
  const canvas = Object.assign(add(box, "canvas", "", "heat"), { width: Math.max(1, columns.length), height: ages });
  const context = canvas.getContext("2d");
  columns.forEach((column, x) => column.forEach((bytes, age) => {
    context.fillStyle = `rgba(31, 111, 181, ${Math.sqrt(bytes / most)})`;
    context.fillRect(x, ages - 1 - age, 1, 1);
  }));
  add(box, "div", `Time runs to the right, and age from 1 at the bottom to ${ages} at the top. The darkest cell is ${bytesText(most)}.`, "caption");
}

function showCharts() {
  const grid = Object.assign(add(document.body, "div"), { id: "charts" });
  const titled = (title) => {
    const cell = add(grid, "div");
    cell.style.minWidth = 0;
    add(cell, "h2", title);
    return add(cell, "div");
  };
  const boxes = data.charts.map((chart) => titled(chart.title));
  heatMap(titled("Survivors by age after each young GC (estimated)"), data.ages);
  data.charts.forEach((chart, i) => plot(boxes[i], chart));
}

// A node is [parent, name, a value for each weight...], and comes after its parent.
function flameTree(weight) {
  const nodes = data.flame.nodes.map((node) => ({ name: data.flame.names[node[1]], value: node[2 + weight], children: [] }));
  nodes.forEach((node, i) => i > 0 && node.value > 0 && nodes[data.flame.nodes[i][0]].children.push(node));
  return nodes[0];
}

function showFlameGraph() {
  add(document.body, "h2", "Stacks by bytes (estimated)");
  const buttons = data.flame.weights.map((weight) => add(document.body, "button", weight.replaceAll("_", " ")));
  const details = Object.assign(add(document.body, "div"), { id: "frame" });
  const box = Object.assign(add(document.body, "div"), { id: "flame" });
  const draw = (weight) => {
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === weight));
    const root = flameTree(weight);
    box.replaceChildren();
    details.textContent = root.value > 0 ? `${bytesText(root.value)} in all. Click a frame to zoom.` : "None.";
    if (root.value === 0) return;
    const describe = (node) => `${node.data.name}: ${bytesText(node.value)}, ${((100 * node.value) / root.value).toFixed(1)}%`;
    const graph = flamegraph().width(box.clientWidth).inverted(true).sort(true).transitionDuration(0).minFrameSize(1).setLabelHandler(describe);
    select(box).datum(root).call(graph.onHover((node) => (details.textContent = describe(node))));
  };
  buttons.forEach((button, i) => button.addEventListener("click", () => draw(i)));
  draw(data.flame.nodes[0][3] > 0 ? 1 : 0);
}

showAnswer();
showCharts();
showFlameGraph();
for (const section of data.sections) {
  add(document.body, "h2", section.title);
  add(document.body, "pre", section.text);
}
