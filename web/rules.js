// Basket rules.
import { curl, curlBody, get } from "./api.js";
import { counted, percent } from "./format.js";
import { card, curlBox, empty, faint, table } from "./widgets.js";

/** @param {import("./model.js").Model} model */
export async function rulesView(model) {
  /** @type {import("./api.js").Page} */
  const { rows, total } = await get(`${model.url}/rules?sort=-lift&limit=30`);
  if (total === 0) return empty("No rules", "Train again with a lower min support or min confidence.");
  const cells = rows.map((rule) => [rule.if, rule.then, percent(rule.confidence), rule.lift, rule.count]);
  return card(
    "What sells together",
    faint(
      `The strongest of ${counted(total, "rule")}. Lift is how many times likelier the item is than in any basket.`,
    ),
    table(["Baskets with", "Also have", "This often", "Lift", "Baskets"], cells),
    curlBox(() => curl(`${model.url}/recommendations`, curlBody({ items: rows[0].if }))),
  );
}
