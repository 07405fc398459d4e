// The list of models.
import { curl, getRows } from "./api.js";
import { el } from "./dom.js";
import { time } from "./format.js";
import { card, curlBox, empty, heading, primaryLink, stack, table } from "./widgets.js";

export async function modelsView() {
  const models = await getRows("models?limit=10000&columns=name,algorithm,dataset,version,created_at");
  const rows = models.map((m) => [
    el("a", { href: `#/models/${m.name}@${m.version}` }, m.name),
    m.algorithm,
    m.dataset,
    m.version,
    time(m.created_at),
  ]);
  const listing =
    rows.length > 0
      ? card(
          "All models",
          table(["Name", "Algorithm", "Dataset", "Version", "Trained"], rows),
          curlBox(() => curl("models")),
        )
      : empty(
          "No models yet",
          "Pick a dataset and a goal; no tuning is needed.",
          primaryLink("Train a model", "#/train"),
        );
  return stack(heading("Models", "Each answers over the API as soon as it is trained."), listing);
}
