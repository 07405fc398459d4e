// Chooses the view that the address names.
import { Problem } from "./api.js";
import { destroyCharts } from "./charts.js";
import { datasetView } from "./dataset.js";
import { datasetsView } from "./datasets.js";
import { go } from "./dom.js";
import { keyView } from "./key.js";
import { modelView } from "./model.js";
import { modelsView } from "./models.js";
import { paletteView } from "./palette.js";
import { trainView } from "./train.js";
import { load } from "./widgets.js";

/** @param {string} section @param {string} name @returns {Promise<Node>} */
async function viewOf(section, name) {
  if (section === "key") return keyView(() => go("#/datasets"));
  if (section === "palette") return paletteView();
  if (section === "train") return trainView(name);
  if (section === "models") return name ? modelView(name) : modelsView();
  return name ? datasetView(name) : datasetsView();
}

/** @param {unknown} error */
function askForKey(error) {
  if (error instanceof Problem && error.status === 401) return keyView(go);
  throw error;
}

async function render() {
  const [, section = "datasets", name = ""] = location.hash.split("/");
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.getAttribute("href") === `#/${section}` ? "page" : null;
  destroyCharts();
  await load(main, viewOf(section, name).catch(askForKey));
  document.title = `${main.querySelector("h1")?.textContent ?? "Console"} · Kindred`;
  const keyInput = /** @type {HTMLElement | null} */ (main.querySelector("input[type=password]"));
  (keyInput ?? main).focus({ preventScroll: true });
}

addEventListener("hashchange", render);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", render);
render();
