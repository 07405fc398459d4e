// A detector: its scores, what an alert rate would flag, and the strangest rows.
import { curl, get, getRows, path } from "./api.js";
import { scoreBars } from "./charts.js";
import { el, fill } from "./dom.js";
import { number, percent, show } from "./format.js";
import { card, curlBox, failure, faint, field, form, list, stack, stats, table } from "./widgets.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {import("./model.js").Model} Model */

const BARS = 30;
const RATES = [0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2];

/** The server counts each bar, so that no row is left out. Scores have a long tail, so the bars widen. @param {Model} model @param {number} highest */
async function histogram(model, highest) {
  const scores = `${model.url}/rows?limit=1&columns=score`;
  const [{ score: lowest }] = await getRows(`${scores}&sort=score`);
  const floor = Math.max(lowest, highest / 1000) || 1;
  const edges = Array.from(
    { length: BARS + 1 },
    (_, i) => floor * (Math.max(highest, floor) / floor) ** (i / BARS),
  );
  const pages = await Promise.all(
    edges.slice(0, -1).map((edge, i) => get(scores + (i > 0 ? path`&where.score.gte=${edge}` : ""))),
  );
  return scoreBars(
    edges,
    pages.map((page, i) => page.total - (pages[i + 1]?.total ?? 0)),
  );
}

/** @param {Model} model @param {number} highest */
async function thresholdCard(model, highest) {
  const chart = await histogram(model, highest);
  const rates = [...new Set([...RATES, model.params.alert_rate])].sort((a, b) => a - b);
  const slider = el("input", {
    type: "range",
    max: rates.length - 1,
    value: rates.indexOf(model.params.alert_rate),
  });
  const figures = el("div", { ariaLive: "polite" });
  const rate = () => rates[slider.valueAsNumber];
  async function update() {
    const asked = rate();
    const flagged = await get(
      `${model.url}/rows?where.p_value.lte=${asked * (1 + 1e-9)}&sort=score&limit=1&columns=score`,
    );
    if (asked !== rate()) return;
    const threshold = flagged.rows[0]?.score;
    slider.ariaValueText = percent(asked);
    chart.flagFrom(threshold ?? Infinity);
    fill(
      figures,
      stats([
        ["Alert rate", percent(asked)],
        ["Rows flagged", number(flagged.total)],
        ["From the score", show(threshold)],
      ]),
    );
  }
  slider.oninput = () => update().catch((error) => fill(figures, failure(error)));
  await update();
  const help = "The share of ordinary rows that raise an alert. Each request may give its own.";
  const command = curlBox(() => curl(`${model.url}/predict?alert_rate=${rate()}`, "-d @row.json"));
  return card(
    "How many alerts do you want?",
    figures,
    chart.element,
    form(update, field("Alert rate", slider, help), command),
  );
}

/** @param {Row} reason */
const explain = ({ feature, value, typical }) =>
  `${feature} is ${show(value)}, and typically ${show(typical)}`;

/** @param {Model} model */
async function catchCard(model) {
  const thresholds = await getRows(`${model.url}/thresholds`);
  const rows = thresholds
    .filter((t) => RATES.includes(t.alert_rate))
    .map((t) => [t.alert_rate, t.precision, t.recall]);
  const shares = (/** @type {unknown} */ share) => (typeof share === "number" ? percent(share) : "–");
  const help = faint(
    "Precision is the share of alerts that are known cases, and recall the share of known cases that raise one.",
  );
  return card("What each rate would catch", help, table(["Alert rate", "Precision", "Recall"], rows, shares));
}

/** @param {Model} model */
export async function anomaliesView(model) {
  const url = `${model.url}/rows?sort=-score&limit=10`;
  const strangest = await getRows(url);
  const rows = strangest.map(({ id, score, reasons }) => [id, score, list((reasons ?? []).map(explain))]);
  return stack(
    el(
      "div",
      "halves",
      await thresholdCard(model, strangest[0].score),
      model.tables.includes("thresholds") && (await catchCard(model)),
    ),
    card(
      "The strangest rows",
      table(["Id", "Score", "Why"], rows),
      curlBox(() => curl(url)),
    ),
  );
}
