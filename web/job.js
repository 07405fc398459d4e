// Follows a job to its end.
import { call, get, path } from "./api.js";
import { el, go } from "./dom.js";
import { words } from "./format.js";
import { action, card, failure, faint, row } from "./widgets.js";

/**
 * Shows the job's progress in `place`, and goes to its model unless the user has gone elsewhere.
 * @param {import("./api.js").Row} job @param {Element} place
 */
export async function followJob(job, place) {
  const bar = el("progress", { value: 0, ariaLabel: "Training" });
  const stage = el("p", { className: "faint", role: "status" }, "Waiting for its turn…");
  const cancel = action("Cancel", () => call("POST", path`jobs/${job.id}/cancel`));
  place.replaceChildren(card(`Training ${job.model}`, bar, stage, row(cancel)));
  place.scrollIntoView({ block: "nearest" });
  while (place.isConnected && (job.status === "queued" || job.status === "running")) {
    job = await get(path`jobs/${job.id}?wait=0.3`);
    bar.value = job.progress;
    if (job.stage) stage.textContent = `${words(job.stage)}…`;
  }
  if (job.status === "succeeded" && place.isConnected) go(`#/models/${job.model}@${job.version}`);
  else place.replaceChildren(job.error ? failure(job.error.detail) : faint("The job was canceled."));
}
