// Clusters and segments: a card for each, where they lie, why so many, and who moved.
import { call, curl, curlBody, getRows } from "./api.js";
import { colorOf, curveOverK, groupScatter } from "./charts.js";
import { customerSearch } from "./customer.js";
import { el, fill, go } from "./dom.js";
import { counted, percent, show } from "./format.js";
import { card, curlBox, failure, faint, list, stack, table } from "./widgets.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {import("./model.js").Model} Model */
/** @typedef {{model: Model, key: string, url: string, groups: Row[]}} Grouping `key` is "segment" or "cluster". */

const MOST_CARDS = 48;

/** It looks like a title, and is saved on Enter or on leaving it. @param {Grouping} grouping @param {Row} group @param {Element} outcome */
function nameEditor({ key, url }, group, outcome) {
  const input = el("textarea", {
    className: "name",
    rows: 1,
    value: group.name,
    title: "Click to rename",
    ariaLabel: `Name of ${key} ${group[key]}`,
  });
  input.onkeydown = (event) => {
    if (event.key === "Escape") input.value = group.name;
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    input.blur();
  };
  input.onchange = () =>
    call("PATCH", `${url}/${group[key]}`, { name: input.value }).then(
      () => go(),
      (error) => fill(outcome, failure(error)),
    );
  return input;
}

/** @param {Row} group */
function ruleOf({ rule, rule_precision, rule_recall }) {
  const fit = `${percent(rule_precision ?? 0)} of those who match are in it, and it finds ${percent(rule_recall ?? 0)} of its members.`;
  return el("div", "rule", el("p", "", rule), faint(fit));
}

/** @param {Grouping} grouping @param {Row} group */
function groupCard(grouping, group) {
  const outcome = stack();
  const traits =
    group.traits?.map((/** @type {Row} */ trait) => trait.text) ??
    Object.entries(group.center)
      .slice(0, 8)
      .map(([name, value]) => `${name}: ${show(value)}`);
  const size = `${counted(group.size, grouping.key === "segment" ? "customer" : "row")} · ${percent(group.share)}`;
  const element = el(
    "section",
    "card group",
    nameEditor(grouping, group, outcome),
    outcome,
    faint(size),
    list(traits),
    group.rule && ruleOf(group),
  );
  element.style.borderTopColor = colorOf(group[grouping.key]);
  return element;
}

/** @param {Grouping} grouping @param {number | null} number */
function nameOf({ key, groups }, number) {
  if (number === null) return "Not in that version";
  return (
    groups.find((group) => group[key] === number)?.name ??
    (number < 0 ? `No ${key}` : `Former ${key} ${number}`)
  );
}

/** @param {Grouping} grouping */
async function scatterCard(grouping) {
  const points = await getRows(`${grouping.model.url}/projection?limit=2000`);
  const numbers = [...new Set(points.map((point) => point[grouping.key]))].sort((a, b) => a - b);
  const series = numbers.map((group) => ({
    group,
    label: nameOf(grouping, group),
    points: points.filter((point) => point[grouping.key] === group),
  }));
  return card(
    "Where they lie",
    faint("A sample, flattened to a plane. Rows that are near each other are alike."),
    groupScatter(series),
  );
}

/** @param {Model} model */
function elbowCard({ metrics, params }) {
  if (!metrics.curve?.length) return null;
  const [measure, title, help] =
    "inertia" in metrics.curve[0]
      ? ["inertia", "Spread within groups", "Past the elbow, another group gains little."]
      : ["score", "Score", "How far apart the groups stand, with a little credit for more detail."];
  return card(`Why ${params.k}`, faint(help), curveOverK(metrics.curve, measure, title, params.k));
}

/** @param {Grouping} grouping */
async function movesCard(grouping) {
  const moves = await getRows(`${grouping.model.url}/moves?sort=-count&limit=1000`);
  const rows = moves
    .filter((move) => move.from !== move.to)
    .map((move) => [nameOf(grouping, move.from), nameOf(grouping, move.to), move.count]);
  const shown = rows.length > 0 ? table(["From", "To", "How many"], rows.slice(0, 20)) : faint("Nobody.");
  return card("Who moved since the version before", shown);
}

/** @param {Model} model */
export async function groupsView(model) {
  const key = model.tables.includes("segments") ? "segment" : "cluster";
  const url = `${model.url}/${key}s`;
  const grouping = { model, key, url, groups: await getRows(`${url}?sort=-size&limit=10000`) };
  const cards = grouping.groups.slice(0, MOST_CARDS).map((group) => groupCard(grouping, group));
  const renaming = `-X PATCH ${curlBody({ name: "Regulars" })}`;
  return stack(
    el("div", cards.length % 4 === 0 ? "grid" : "grid wide", ...cards),
    grouping.groups.length > MOST_CARDS &&
      faint(`These are the largest ${MOST_CARDS} of ${counted(grouping.groups.length, key)}.`),
    curlBox(() => `${curl(url)}\n${curl(`${url}/${grouping.groups[0]?.[key]}`, renaming)}`),
    el("div", "halves", await scatterCard(grouping), elbowCard(model)),
    model.tables.includes("moves") && (await movesCard(grouping)),
    key === "segment" && (await customerSearch(model)),
  );
}
