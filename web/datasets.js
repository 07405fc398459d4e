// The list of datasets, and the way to add one.
import { curl, getRows, path, shellWord, upload } from "./api.js";
import { el, fill, go } from "./dom.js";
import { time } from "./format.js";
import {
  action,
  card,
  choice,
  curlBox,
  dropZone,
  empty,
  failure,
  faint,
  field,
  form,
  heading,
  row,
  stack,
  table,
} from "./widgets.js";

const EXAMPLES = ["customers", "orders", "payments", "places"];

/** The upload options that a message may name. */
const READ_OPTIONS = {
  delimiter: ["", ",", ";", "tab", "|"],
  decimal: ["", ".", ","],
  header: ["", "true", "false"],
  date_order: ["", "dmy", "mdy"],
  charset: ["", "windows-1252", "utf-16", "iso-8859-2", "windows-1251", "shift_jis", "gb18030"],
};

/** The file of each dataset that this tab has sent, so that it can be sent again. @type {Map<string, File>} */
export const sentFiles = new Map();

/** @param {string} fileName */
function nameOf(fileName) {
  const stem = fileName.replace(/(\.\w+)?(\.gz)?$/, "");
  const plain = stem
    .normalize("NFD")
    .replace(/\p{Mark}/gu, "")
    .replace(/[^\w.-]+/g, "-");
  return plain.replace(/^[^a-z0-9]+|-+$/gi, "").slice(0, 64) || "data";
}

/** @param {File} file @param {string} name @param {URLSearchParams} options @param {Element} place */
async function send(file, name, options, place) {
  const bar = el("progress", { value: 0, ariaLabel: "Upload" });
  fill(place, card(`Sending ${file.name}`, bar));
  try {
    /** The bar runs on by itself while the server reads. @param {number} share */
    const advance = (share) => (share < 1 ? (bar.value = share) : bar.removeAttribute("value"));
    await upload(path`datasets/${name}?` + options, file, advance);
    sentFiles.set(name, file);
    go(`#/datasets/${name}`);
  } catch (error) {
    fill(
      place,
      card(`${file.name} could not be read`, failure(error), resendForm(file, name, place, options)),
    );
  }
}

/** @param {File} file @param {string} name @param {Element} place */
export function resendForm(file, name, place, before = new URLSearchParams()) {
  const controls = Object.entries(READ_OPTIONS).map(([option, values]) => ({
    option,
    control: choice(values, before.get(option) ?? ""),
  }));
  const skip = el("input", { type: "number", min: 0, value: before.get("skip") ?? "" });
  const all = [...controls, { option: "skip", control: skip }];
  const options = () =>
    new URLSearchParams(
      all.filter(({ control }) => control.value).map(({ option, control }) => [option, control.value]),
    );
  return form(
    () => send(file, name, options(), place),
    faint("If a message names an option, set it here. The others are guessed."),
    el("div", "fields", ...all.map(({ option, control }) => field(option, control))),
    row(el("button", "primary", "Send again")),
    curlBox(() => curl(path`datasets/${name}?` + options(), `-T ${shellWord(file.name)}`)),
  );
}

async function addExamples() {
  for (const name of EXAMPLES)
    await upload(`datasets/${name}`, await (await fetch(`console/${name}.csv`)).blob(), () => {});
  go();
}

/** @param {import("./api.js").Row[]} datasets */
function listing(datasets) {
  if (datasets.length === 0)
    return empty(
      "No data yet",
      "Drop a file above, or start with a small made-up shop.",
      action("Load the examples", addExamples, "primary"),
    );
  const rows = datasets.map((d) => [
    el("a", { href: `#/datasets/${d.name}` }, d.name),
    d.rows,
    d.columns,
    time(d.created_at),
    el("a", { href: `#/train/${d.name}` }, "Train"),
  ]);
  return card("Datasets", table(["Name", "Rows", "Columns", "Changed", ""], rows));
}

export async function datasetsView() {
  const datasets = await getRows("datasets?limit=10000");
  const progress = stack();
  /** @param {File} file */
  function take(file) {
    const name = nameOf(file.name);
    const isTaken = datasets.some((dataset) => dataset.name === name);
    if (!isTaken || confirm(`Replace the dataset ${name}?`))
      send(file, name, new URLSearchParams(), progress);
  }
  return stack(
    heading("Data", "Customers, orders, payments or places: any table will do."),
    dropZone("Drop a file here, or choose one", "CSV, TSV, JSON, NDJSON or GeoJSON, also gzipped", take),
    progress,
    listing(datasets),
    curlBox(() => curl("datasets/customers", "-T customers.csv")),
  );
}
