// A box to try a prediction, filled in with a row that the model knows.
import { curl, getRows, path, request, shellWord } from "./api.js";
import { el } from "./dom.js";
import { card, curlBox, field, form, load, row } from "./widgets.js";

/** The dataset may be gone by now. @param {import("./model.js").Model} model */
async function exampleRow(model) {
  const source = model.tables.includes("customers")
    ? `${model.url}/customers`
    : path`datasets/${model.dataset}/rows`;
  const [known = {}] = await getRows(`${source}?limit=1`).catch(() => []);
  return Object.fromEntries(model.features.map((/** @type {string} */ name) => [name, known[name] ?? null]));
}

/** @param {import("./model.js").Model} model */
export async function predictionBox(model) {
  const value = JSON.stringify(await exampleRow(model), null, 2);
  const input = el("textarea", { value, rows: Math.min(model.features.length + 2, 12), spellcheck: false });
  const answer = el("div", { className: "stack", ariaLive: "polite" });
  async function predict() {
    const { rows } = await (await request("POST", `${model.url}/predict`, input.value)).json();
    return el("pre", "", JSON.stringify(rows.length === 1 ? rows[0] : rows, null, 2));
  }
  const command = curlBox(() => curl(`${model.url}/predict`, `--data-raw ${shellWord(input.value)}`));
  return card(
    "Try a prediction",
    form(
      () => load(answer, predict()),
      field("A row, as JSON or CSV", input),
      row(el("button", "primary", "Predict")),
      answer,
      command,
    ),
  );
}
