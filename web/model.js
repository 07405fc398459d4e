// One version of a model: what all kinds share, round the view of its own kind.
import { anomaliesView } from "./anomalies.js";
import { call, curl, get, getRows, path } from "./api.js";
import { el, go } from "./dom.js";
import { time } from "./format.js";
import { groupsView } from "./groups.js";
import { followJob } from "./job.js";
import { labelledView } from "./labelled.js";
import { mapView } from "./map.js";
import { predictionBox } from "./predict.js";
import { rulesView } from "./rules.js";
import {
  action,
  card,
  curlBox,
  deletion,
  download,
  heading,
  later,
  stack,
  table,
  warnings,
} from "./widgets.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {Row & {url: string}} Model With the path of this very version. */

/** The kind is told by what the model has, so a new algorithm needs nothing here. @param {Model} model */
function kindOf(model) {
  if (model.tables.includes("segments")) return { view: groupsView, exported: "customers", predicts: true };
  if (model.tables.includes("clusters")) return { view: groupsView, exported: "rows", predicts: true };
  if (model.tables.includes("points")) return { view: mapView, exported: "points" };
  if (model.tables.includes("rules")) return { view: rulesView, exported: "rules" };
  return { view: model.metrics.diagnosis ? labelledView : anomaliesView, exported: "rows", predicts: true };
}

/** @param {string} name */
async function versionsCard(name) {
  const versions = await getRows(
    path`models/${name}/versions?columns=version,live,algorithm,dataset_version,created_at`,
  );
  const live = versions.find((version) => version.live)?.version ?? 0;
  const rows = versions.map(({ version, algorithm, dataset_version, created_at }) => {
    const promote = () =>
      call("POST", path`models/${name}@${version}/promote`).then(() => go(`#/models/${name}@${version}`));
    const state =
      version === live
        ? el("span", "badge", "live")
        : action(version < live ? "Roll back to this" : "Make live", promote);
    return [
      el("a", { href: `#/models/${name}@${version}` }, `Version ${version}`),
      algorithm,
      `version ${dataset_version}`,
      time(created_at),
      state,
    ];
  });
  const command = curlBox(() => curl(path`models/${name}@${versions[0].version}/promote`, "-X POST"));
  return card("Versions", table(["Version", "Algorithm", "Data", "Trained", ""], rows), command);
}

/** @param {string} reference "shop" or "shop@3". */
export async function modelView(reference) {
  const described = await get(path`models/${reference}`);
  const model = { ...described, url: path`models/${described.name}@${described.version}` };
  const kind = kindOf(model);
  const progress = stack();
  const retrain = async () =>
    followJob(await call("POST", `${model.url}/retrain`, { promote: false }), progress);
  return stack(
    heading(
      model.name,
      `Version ${model.version}, ${model.live ? "live" : "not live"} · ${model.algorithm} on ${model.dataset} · ${time(model.created_at)}`,
      download(`${model.url}/${kind.exported}`, model.name),
      action("Retrain", retrain),
      deletion(path`models/${model.name}`, `Delete every version of ${model.name}?`, "#/models"),
    ),
    progress,
    !model.live &&
      warnings([
        "This version does not answer under the model's name. Look it over, then make it live under Versions.",
      ]),
    warnings(model.warnings),
    await kind.view(model),
    el("div", "halves", kind.predicts && later(predictionBox(model)), later(versionsCard(model.name))),
  );
}
