// Charts, on Chart.js. The colours are Okabe and Ito's, which colour-blind people can tell apart, and groups also differ in shape.
import { el } from "./dom.js";
import { number } from "./format.js";

const COLORS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a900", "#7a6fb5"];
const SHAPES = ["circle", "triangle", "rect", "rectRot", "rectRounded"];
const GREY = "#8b949c";
const BARS = { backgroundColor: COLORS[0], barPercentage: 0.92, categoryPercentage: 1 };

/** @type {Set<import("chart.js").Chart>} */
const charts = new Set();

/** Noise has the number -1. @param {number} group */
export const colorOf = (group) => (group < 0 ? GREY : COLORS[group % COLORS.length]);

/** @param {string} name */
const themeColor = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);

/** Chart.js holds on to a chart until it is destroyed. */
export function destroyCharts() {
  for (const chart of charts) chart.destroy();
  charts.clear();
}

/** @param {string} description For screen readers. @param {any} config @param {string} [size] */
function draw(description, config, size = "") {
  Chart.defaults.color = themeColor("--faint");
  Chart.defaults.borderColor = themeColor("--line");
  Chart.defaults.font.family = "system-ui, sans-serif";
  const canvas = el("canvas", { role: "img", ariaLabel: description });
  const element = el("div", `chart ${size}`, canvas);
  const options = {
    animation: false,
    maintainAspectRatio: false,
    plugins: { legend: { display: false } },
    ...config.options,
  };
  const chart = new Chart(canvas, { ...config, options });
  charts.add(chart);
  return { element, chart };
}

/** @param {string} text @param {number} length */
const shortened = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

/** @param {string} text */
const axis = (text) => ({ title: { display: text !== "", text } });

/** @param {string} description @param {string[]} labels @param {number[]} counts */
export function smallHistogram(description, labels, counts) {
  const datasets = [{ ...BARS, data: counts, minBarLength: 1 }];
  const maxTicksLimit = labels.some((label) => label.length > 7) ? 2 : 4;
  const scales = {
    x: { grid: { display: false }, ticks: { maxTicksLimit, maxRotation: 0 } },
    y: { display: false },
  };
  return draw(description, { type: "bar", data: { labels, datasets }, options: { scales } }, "small").element;
}

/** @param {string} description @param {string[]} labels @param {number[]} counts */
export function smallRanking(description, labels, counts) {
  const datasets = [{ ...BARS, data: counts, minBarLength: 1, maxBarThickness: 18 }];
  const ticks = { autoSkip: false, callback: (/** @type {number} */ i) => shortened(labels[i], 12) };
  const options = {
    indexAxis: "y",
    scales: { x: { display: false }, y: { grid: { display: false }, ticks } },
  };
  return draw(description, { type: "bar", data: { labels, datasets }, options }, "small").element;
}

/**
 * The counts are on a logarithmic scale, since the rare scores matter most.
 * @param {number[]} edges @param {number[]} counts
 */
export function scoreBars(edges, counts) {
  const data = {
    labels: counts.map((_, i) => number(edges[i])),
    datasets: [{ ...BARS, data: counts }],
  };
  const powers = (/** @type {number} */ count) =>
    Number.isInteger(Math.log10(count)) ? number(count) : null;
  const scales = {
    x: { ...axis("Score"), grid: { display: false }, ticks: { maxTicksLimit: 8, maxRotation: 0 } },
    y: { ...axis("Rows"), type: "logarithmic", min: 0.7, ticks: { callback: powers } },
  };
  const { element, chart } = draw("How many rows have each score", {
    type: "bar",
    data,
    options: { scales },
  });
  /** @param {number} threshold */
  function flagFrom(threshold) {
    chart.data.datasets[0].backgroundColor = counts.map((_, i) => COLORS[edges[i + 1] >= threshold ? 1 : 0]);
    chart.update();
  }
  return { element, flagFrom };
}

/** @param {import("./api.js").Row[]} curve @param {string} measure @param {string} title @param {number} chosen */
export function curveOverK(curve, measure, title, chosen) {
  const line = {
    data: curve.map((point) => point[measure]),
    borderColor: COLORS[0],
    pointBackgroundColor: curve.map((point) => COLORS[point.k === chosen ? 1 : 0]),
    pointRadius: curve.map((point) => (point.k === chosen ? 9 : 3)),
    clip: false,
  };
  const data = { labels: curve.map((point) => point.k), datasets: [line] };
  const scales = { x: axis("Number of groups"), y: axis(title) };
  return draw(`${title} by the number of groups; ${chosen} was chosen`, {
    type: "line",
    data,
    options: { scales },
  }).element;
}

/** @param {{group: number, label: string, points: object[]}[]} groups */
export function groupScatter(groups) {
  const datasets = groups.map(({ group, label, points }) => ({
    label: shortened(label, 40),
    data: points,
    backgroundColor: `${colorOf(group)}c0`,
    borderWidth: 0,
    pointRadius: 3.5,
    pointStyle: SHAPES[Math.max(group, 0) % SHAPES.length],
  }));
  const plain = { ticks: { display: false }, grid: { display: false } };
  const plugins = {
    legend: {
      display: groups.length <= 10,
      position: "bottom",
      labels: { usePointStyle: true, boxWidth: 8 },
    },
    tooltip: { callbacks: { label: (/** @type {any} */ item) => `${item.raw.id}: ${item.dataset.label}` } },
  };
  const options = { plugins, scales: { x: plain, y: plain } };
  return draw("A sample of the rows, coloured by group", { type: "scatter", data: { datasets }, options })
    .element;
}

/** @param {import("./api.js").Row[]} points */
export function predictedAgainstActual(points) {
  const actual = points.map((point) => point.x);
  const ends = [Math.min(...actual), Math.max(...actual)].map((value) => ({ x: value, y: value }));
  const datasets = [
    { data: ends, showLine: true, pointRadius: 0, borderColor: GREY, borderDash: [6, 4], borderWidth: 1.5 },
    { data: points, backgroundColor: `${COLORS[0]}90`, borderWidth: 0 },
  ];
  const scales = { x: axis("Actual"), y: axis("Predicted") };
  return draw("Predicted against actual values", { type: "scatter", data: { datasets }, options: { scales } })
    .element;
}
