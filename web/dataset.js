// One dataset: its warnings, its first rows and a histogram of each column.
import { curl, get, getRows, path } from "./api.js";
import { smallHistogram, smallRanking } from "./charts.js";
import { resendForm, sentFiles } from "./datasets.js";
import { el } from "./dom.js";
import { counted, number, show } from "./format.js";
import {
  action,
  card,
  curlBox,
  deletion,
  download,
  faint,
  heading,
  primaryLink,
  row,
  stack,
  tableOf,
  warnings,
} from "./widgets.js";

/** @typedef {import("./api.js").Row} Row */

const COLUMNS_AT_ONCE = 24;

/** A date's day is enough for an axis. @param {unknown} value */
const brief = (value) => (typeof value === "string" ? value.replace(/T[\d:.]+Z$/, "") : show(value));

/** @param {Row} column */
function distribution({ name, histogram, commonest = [] }) {
  if (histogram)
    return smallHistogram(`Histogram of ${name}`, histogram.edges.slice(0, -1).map(brief), histogram.counts);
  const values = /** @type {Row[]} */ (commonest).slice(0, 5);
  if (values.length === 0) return faint("No value repeats.");
  return smallRanking(
    `Commonest values of ${name}`,
    values.map(({ value }) => show(value)),
    values.map(({ count }) => count),
  );
}

/** @param {Row} column */
function columnCard(column) {
  const facts = [
    `${column.distinct_exact ? "" : "about "}${number(column.distinct)} distinct`,
    column.missing > 0 && `${number(column.missing)} missing`,
    column.histogram && `${brief(column.min)} to ${brief(column.max)}`,
  ];
  const title = el("div", "row apart", el("h3", "", column.name), el("span", "badge", column.type));
  return el("section", "card", title, distribution(column), faint(facts.filter(Boolean).join(" · ")));
}

/** @param {Row[]} columns */
function columnCards(columns) {
  const grid = el("div", "grid");
  const more = action("Show more columns", async () => addSome());
  function addSome() {
    grid.append(
      ...columns.slice(grid.childElementCount, grid.childElementCount + COLUMNS_AT_ONCE).map(columnCard),
    );
    more.hidden = grid.childElementCount === columns.length;
  }
  addSome();
  return stack(grid, row(more));
}

/** @param {string} name */
function rereading(name) {
  const file = sentFiles.get(name);
  if (!file) return null;
  const place = stack();
  place.append(
    el("details", "", el("summary", "", "Read the file with other options"), resendForm(file, name, place)),
  );
  return place;
}

/** @param {string} name */
export async function datasetView(name) {
  const url = path`datasets/${name}`;
  const [dataset, rows] = await Promise.all([get(url), getRows(`${url}/rows?limit=8`)]);
  const names = dataset.columns.map((/** @type {Row} */ column) => column.name);
  const exact = (/** @type {unknown} */ value) =>
    value === null ? "" : String(value).replace(/T00:00:00Z$/, "");
  return stack(
    heading(
      dataset.name,
      `${counted(dataset.rows, "row")} · ${counted(names.length, "column")} · version ${dataset.version}`,
      download(`${url}/rows`, name),
      deletion(url, `Delete the dataset ${name}? Its models stay.`, "#/datasets"),
      primaryLink("Train a model", `#/train/${name}`),
    ),
    warnings(dataset.warnings),
    rereading(name),
    card(
      "First rows",
      tableOf(rows, names, exact),
      curlBox(() => curl(`${url}/rows?limit=8`)),
    ),
    columnCards(dataset.columns),
  );
}
