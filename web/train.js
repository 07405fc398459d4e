// From a goal to a job. The algorithms and their parameters are whatever the server lists.
import { call, curl, curlBody, get, getRows, path } from "./api.js";
import { el, fill, go } from "./dom.js";
import { words } from "./format.js";
import { followJob } from "./job.js";
import {
  card,
  choice,
  curlBox,
  empty,
  failure,
  faint,
  field,
  form,
  heading,
  primaryLink,
  row,
  stack,
} from "./widgets.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {{dataset: Row, algorithms: Row[], guessed: Row}} Setting `guessed` has the columns of order lines. */
/** @typedef {{title: string, help: string, algorithms: string[], target?: "needed" | "optional", picksFeatures?: boolean}} Goal */

/** @type {Goal[]} */
const GOALS = [
  {
    title: "Segment customers",
    help: "Named groups, from customers or their orders.",
    algorithms: ["segments"],
    picksFeatures: true,
  },
  {
    title: "Find anomalies",
    help: "Score how strange each row is, and see why.",
    target: "optional",
    picksFeatures: true,
    algorithms: ["anomaly", "iforest", "lof", "knn_distance", "cluster_distance"],
  },
  {
    title: "Cluster",
    help: "Groups of similar rows, of any kind.",
    algorithms: ["kmeans", "hdbscan", "dbscan", "meanshift"],
    picksFeatures: true,
  },
  {
    title: "Predict a column",
    help: "Learn churn, fraud or spend from known cases.",
    algorithms: ["logistic", "linear", "knn"],
    target: "needed",
    picksFeatures: true,
  },
  { title: "Map places", help: "Markers that merge as you zoom out.", algorithms: ["map"] },
  { title: "Find basket rules", help: "What sells together.", algorithms: ["basket_rules"] },
];

/** An algorithm that no goal lists can still be trained. @param {Row[]} algorithms @returns {Goal[]} */
function goalsFor(algorithms) {
  const unlisted = algorithms.filter(({ name }) => !GOALS.some((goal) => goal.algorithms.includes(name)));
  return GOALS.concat(
    unlisted.map(({ name, summary }) => ({
      title: words(name),
      help: summary,
      algorithms: [name],
      target: "optional",
      picksFeatures: true,
    })),
  );
}

/** @param {Setting} setting @returns {string[]} */
const columnNames = ({ dataset }) => dataset.columns.map((/** @type {Row} */ column) => column.name);

/** @param {Setting} setting @param {string} name @returns {Row | undefined} */
const columnNamed = ({ dataset }, name) =>
  dataset.columns.find((/** @type {Row} */ column) => column.name === name);

/** A table of customers has each only once. @param {Setting} setting @param {string} algorithm @returns {Row} */
function guessesFor(setting, algorithm) {
  const { guessed, dataset } = setting;
  if (algorithm === "basket_rules") return { basket: guessed.order, item: guessed.item_name ?? guessed.item };
  const repeats = columnNamed(setting, guessed.customer)?.distinct < 0.95 * dataset.rows;
  return algorithm === "segments" && repeats ? guessed : {};
}

/** @param {Row} param @param {Setting} setting @param {string} [guess] */
function paramControl(param, setting, guess) {
  if (param.type === "column")
    return Object.assign(choice(["", ...columnNames(setting)], guess), { required: param.required });
  if (param.type === "choice") return choice(param.choices, param.default);
  const placeholder =
    typeof param.default === "number" ? Number(param.default.toPrecision(3)) : (param.default ?? "");
  if (param.type !== "integer" && param.type !== "number")
    return el("input", { type: param.type === "date" ? "date" : "text", placeholder });
  return el("input", {
    type: "number",
    placeholder,
    min: param.min ?? "",
    max: param.max ?? "",
    step: param.type === "integer" ? 1 : "any",
  });
}

/** @param {Row} param @param {string} text */
function paramValue(param, text) {
  if (param.type === "list") return text.split(",").map((item) => item.trim());
  return param.type === "integer" || param.type === "number" ? Number(text) : text;
}

/** Columns that were guessed or are needed stand in the open, and the rest is folded away. @param {Row} algorithm @param {Setting} setting */
function paramFields(algorithm, setting) {
  const guesses = guessesFor(setting, algorithm.name);
  const hasGuesses = Object.keys(guesses).length > 0;
  const entries = /** @type {Row[]} */ (algorithm.params).map((param) => {
    const control = paramControl(param, setting, guesses[param.name]);
    const isOpen = param.required || (hasGuesses && param.type === "column");
    return { param, control, isOpen, element: field(words(param.name), control, param.description) };
  });
  const fields = (/** @type {boolean} */ open) =>
    el("div", "fields", ...entries.filter((e) => e.isOpen === open).map((e) => e.element));
  const given = () =>
    entries.filter(({ param, control }) => control.value !== "" && control.value !== param.default);
  return {
    element: stack(
      faint(algorithm.summary),
      entries.some((e) => e.isOpen) && fields(true),
      el("details", "", el("summary", "", "More options"), fields(false)),
    ),
    values: () =>
      Object.fromEntries(given().map(({ param, control }) => [param.name, paramValue(param, control.value)])),
  };
}

/** @param {Setting} setting */
function featureBoxes(setting) {
  const boxes = columnNames(setting).map((value) => el("input", { type: "checkbox", value }));
  const summary = el("summary", "", "Columns to learn from (with none ticked, all that are usable)");
  return {
    element: el("details", "", summary, row(...boxes.map((box) => el("label", "", box, ` ${box.value}`)))),
    values: () => boxes.filter((box) => box.checked).map((box) => box.value),
  };
}

/** @param {Goal} goal @param {Setting} setting */
function jobForm(goal, setting) {
  const name = el("input", {
    required: true,
    value: `${setting.dataset.name.slice(0, 45)}-${goal.target === "needed" ? "predictor" : goal.algorithms[0]}`,
  });
  const method = choice(goal.algorithms);
  const target = Object.assign(choice(["", ...columnNames(setting)]), { required: goal.target === "needed" });
  const features = featureBoxes(setting);
  const paramPlace = stack();
  const outcome = stack();
  let paramValues = () => ({});

  function showParams() {
    const fields = paramFields(
      setting.algorithms.find((algorithm) => algorithm.name === method.value) ?? {},
      setting,
    );
    paramValues = fields.values;
    fill(paramPlace, fields.element);
  }
  function suitMethodToTarget() {
    const column = columnNamed(setting, target.value);
    method.value =
      column && ["integer", "number"].includes(column.type) && column.distinct > 10 ? "linear" : "logistic";
    showParams();
  }
  const spec = () => ({
    model: name.value,
    dataset: setting.dataset.name,
    algorithm: method.value,
    params: paramValues(),
    target: target.value || undefined,
    features: features.values().length > 0 ? features.values() : undefined,
  });
  const submit = () =>
    call("POST", "jobs", spec())
      .then((job) => followJob(job, outcome))
      .catch((error) => fill(outcome, failure(error)));

  method.onchange = showParams;
  if (goal.target === "needed") target.onchange = suitMethodToTarget;
  showParams();
  const basics = el(
    "div",
    "fields",
    field("Model name", name, "Training again under a name adds a version."),
    goal.target &&
      field(goal.target === "needed" ? "Column to predict" : "Column that marks known cases, if any", target),
    goal.algorithms.length > 1 && field("Method", method),
  );
  const command = curlBox(() => curl("jobs?wait=60", curlBody(spec())));
  return stack(
    card(
      goal.title,
      form(
        submit,
        basics,
        paramPlace,
        goal.picksFeatures && features.element,
        row(el("button", "primary", "Train")),
        command,
      ),
    ),
    outcome,
  );
}

/** @param {string} wanted A dataset's name, or "" for the newest. */
export async function trainView(wanted) {
  const names = (await getRows("datasets?limit=10000&sort=-created_at")).map((dataset) => dataset.name);
  if (names.length === 0)
    return stack(
      heading("Train", ""),
      empty("There is no data to learn from", "Add a file first.", primaryLink("Add data", "#/datasets")),
    );
  const url = path`datasets/${wanted || names[0]}`;
  const [dataset, guesses, algorithms] = await Promise.all([
    get(url),
    get(`${url}/guesses`),
    getRows("algorithms"),
  ]);
  const setting = { dataset, algorithms, guessed: guesses.segments };

  const picker = Object.assign(choice(names, dataset.name), { ariaLabel: "Dataset" });
  picker.onchange = () => go(`#/train/${picker.value}`);
  const place = stack(jobForm(GOALS[0], setting));
  const goals = goalsFor(algorithms).map((goal, i) => {
    const radio = el("input", {
      type: "radio",
      name: "goal",
      checked: i === 0,
      onchange: () => fill(place, jobForm(goal, setting)),
    });
    return el("label", "card goal", radio, el("strong", "", goal.title), el("span", "faint", goal.help));
  });
  const goalGroup = el("div", { className: "grid wide", role: "radiogroup", ariaLabel: "Goal" }, ...goals);
  return stack(heading("Train", "What do you want to find out?", faint("Dataset"), picker), goalGroup, place);
}
