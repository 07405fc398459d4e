// A model that predicts a column: how well it does on rows that it has not seen.
import { getRows } from "./api.js";
import { predictedAgainstActual } from "./charts.js";
import { el } from "./dom.js";
import { counted, words } from "./format.js";
import { card, faint, stack, table, tableOf } from "./widgets.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {import("./model.js").Model} Model */

const VERDICTS = {
  good: "A good fit",
  underfit: "It learns too little",
  overfit: "It learns by heart",
  untested: "It could not be tested",
};
const MEASURES = {
  r2: "R squared",
  rmse: "RMSE",
  mae: "MAE",
  accuracy: "Accuracy",
  precision: "Precision",
  recall: "Recall",
  specificity: "Specificity",
  f1: "F1",
  roc_auc: "ROC AUC",
};

/** @param {Model} model */
function qualityCard({ metrics: { train, test, diagnosis, advice }, params: { positive } }) {
  const rows = Object.entries(MEASURES)
    .filter(([name]) => name in train)
    .map(([name, title]) => [title, train[name], test?.[name]]);
  const verdict = VERDICTS[/** @type {keyof typeof VERDICTS} */ (diagnosis)] ?? words(diagnosis);
  return card(
    verdict,
    faint(advice),
    table(["Measure", "Training rows", "Unseen rows"], rows),
    positive !== undefined && positive !== null && faint(`All but accuracy are about the class ${positive}.`),
  );
}

/** @param {Row} metrics */
function confusionCard({ train, test }) {
  const { confusion, rows: count } = test ?? train;
  const classes = Object.keys(confusion);
  const rows = classes.map((actual) => [
    `Is ${actual}`,
    ...classes.map((predicted) => confusion[actual][predicted]),
  ]);
  const matrix = table(["", ...classes.map((name) => `Predicted ${name}`)], rows);
  matrix.querySelectorAll("tbody tr").forEach((line, i) => line.children[i + 1].classList.add("right"));
  return card(
    "Confusion matrix",
    faint(`Of ${counted(count, test ? "unseen row" : "training row")}. The shaded ones are right.`),
    matrix,
  );
}

/** @param {Model} model */
async function accuracyCard(model) {
  const points = await getRows(`${model.url}/projection?limit=2000`);
  return card(
    "Predicted against actual",
    faint("A sample of all rows. A perfect model would put them on the line."),
    predictedAgainstActual(points),
  );
}

/** @param {Model} model */
export async function labelledView(model) {
  const { metrics } = model;
  return stack(
    el(
      "div",
      "halves",
      qualityCard(model),
      metrics.train.confusion ? confusionCard(metrics) : await accuracyCard(model),
    ),
    model.tables.includes("coefficients") &&
      card("Coefficients", tableOf(await getRows(`${model.url}/coefficients?limit=60`))),
  );
}
