// Looks up one customer, with similar customers and recommendations.
import { curl, get, getRows, path } from "./api.js";
import { el } from "./dom.js";
import { percent, show } from "./format.js";
import { action, card, curlBox, faint, form, load, row, stack, stats, table } from "./widgets.js";

/** @typedef {import("./model.js").Model} Model */

/** @param {Model} model @param {string} id */
const customerUrl = (model, id) => model.url + path`/customers/${id}`;

/** @param {Model} model @param {string} id @param {(id: string) => Promise<void>} lookUp */
async function describe(model, id, lookUp) {
  const url = customerUrl(model, id);
  const [customer, similar, offers] = await Promise.all([
    get(url),
    getRows(`${url}/similar?limit=5`),
    model.params.item ? getRows(`${url}/recommendations?limit=5`) : null,
  ]);
  const shown = [...model.features, ...(customer.rfm_group ? ["rfm_group"] : [])].slice(0, 12);
  const alike = similar.map((other) => [
    action(other.id, () => lookUp(other.id)),
    other.name,
    percent(other.similarity),
  ]);
  const items = offers?.map((offer) => el("li", "", offer.name ?? offer.item, faint(offer.because)));
  return stack(
    stats([
      ["Segment", customer.name],
      ...shown.map((name) => /** @type {[string, string]} */ ([name, show(customer[name])])),
    ]),
    el(
      "div",
      "halves",
      stack(el("h3", "", "Similar customers"), table(["Id", "Segment", "Alike"], alike)),
      items && stack(el("h3", "", "Recommendations"), el("ol", "stack", ...items)),
    ),
  );
}

/** @param {Model} model */
export async function customerSearch(model) {
  const [first] = await getRows(`${model.url}/customers?limit=1&columns=id`);
  const input = el("input", {
    type: "search",
    required: true,
    placeholder: `Such as ${first.id}`,
    ariaLabel: "Customer id",
  });
  const result = el("div", { className: "stack", ariaLive: "polite" });
  /** @param {string} id @returns {Promise<void>} */
  function lookUp(id) {
    input.value = id;
    return load(result, describe(model, id, lookUp));
  }
  const command = curlBox(() => curl(customerUrl(model, input.value || first.id)));
  return card(
    "Find a customer",
    form(() => lookUp(input.value.trim()), row(input, el("button", "", "Look up")), result, command),
  );
}
