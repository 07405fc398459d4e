// The parts that views are made of.
import { Problem, request } from "./api.js";
import { el, fill, go, save } from "./dom.js";
import { show } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./api.js").Row} Row */

/** @param {Child[]} children */
export const stack = (...children) => el("div", "stack", ...children);

/** @param {Child[]} children */
export const row = (...children) => el("div", "row", ...children);

/** @param {string} text */
export const faint = (text) => el("p", "faint", text);

/** @param {string} title @param {Child[]} children */
export const card = (title, ...children) => el("section", "card", el("h2", "", title), ...children);

/** @param {string} title @param {string} subtitle @param {Child[]} actions */
export function heading(title, subtitle, ...actions) {
  return el("div", "row apart", el("div", "", el("h1", "", title), faint(subtitle)), row(...actions));
}

/** @param {string} title @param {string} advice @param {Child[]} actions */
export function empty(title, advice, ...actions) {
  return el("section", "card empty", el("h2", "", title), faint(advice), ...actions);
}

/** @param {string} label @param {string} href */
export const primaryLink = (label, href) => el("a", { className: "button primary", href }, label);

/** @param {string[]} sentences */
export function warnings(sentences) {
  return sentences.length > 0 && el("div", "notice", ...sentences.map((text) => el("p", "", text)));
}

/** @param {unknown} error */
export function failure(error) {
  const needsKey = error instanceof Problem && error.status === 401;
  const message = error instanceof Error ? error.message : String(error);
  return el(
    "p",
    { className: "notice error", role: "alert" },
    message,
    needsKey && el("a", { href: "#/key" }, " Enter the key."),
  );
}

/** Shows a wait, and then the result or its failure, unless something newer has taken its place. @param {Element} place @param {Promise<Child>} work */
export async function load(place, work) {
  const waiting = el("p", { className: "loading", role: "status" }, "Loading…");
  fill(place, waiting);
  const result = await work.catch(failure);
  if (waiting.parentNode === place) fill(place, result);
}

/** @param {Promise<Child>} work */
export function later(work) {
  const place = stack();
  load(place, work);
  return place;
}

/** A failure is shown below the button's row. @param {string} label @param {() => Promise<unknown>} act @param {string} [className] */
export function action(label, act, className = "") {
  const button = el("button", { type: "button", className }, label);
  const outcome = stack();
  button.onclick = async () => {
    button.disabled = true;
    outcome.remove();
    await act().catch((error) => {
      fill(outcome, failure(error));
      (button.closest(".apart, .scroll") ?? button.closest(".row") ?? button).after(outcome);
    });
    button.disabled = false;
  };
  return button;
}

/** @param {string} url @param {string} name */
export function download(url, name) {
  return action("Download CSV", async () =>
    save(await (await request("GET", `${url}?format=csv`)).blob(), `${name}.csv`),
  );
}

/** @param {string} url @param {string} question @param {string} next */
export function deletion(url, question, next) {
  return action("Delete", async () => {
    if (!confirm(question)) return;
    await request("DELETE", url);
    go(next);
  });
}

/** @param {() => void} submit @param {Child[]} children */
export function form(submit, ...children) {
  const element = el("form", "stack", ...children);
  element.onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return element;
}

/** @param {string} label @param {HTMLElement} control @param {string} [help] */
export function field(label, control, help = "") {
  control.ariaLabel = label;
  return el("label", "field", el("span", "", label), control, help && el("span", "faint", help));
}

/** @param {string[]} values "" stands for none. @param {string} [chosen] */
export function choice(values, chosen) {
  return el(
    "select",
    "",
    ...values.map((value) => el("option", { value, selected: value === chosen }, value || "–")),
  );
}

/** @param {string} label @param {string} help @param {(file: File) => void} take */
export function dropZone(label, help, take) {
  const input = el("input", { type: "file" });
  const zone = el("label", "drop", input, el("strong", "", label), el("span", "faint", help));
  input.onchange = () => {
    if (input.files?.[0]) take(input.files[0]);
    input.value = "";
  };
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("over");
  };
  zone.ondrop = (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    if (event.dataTransfer?.files[0]) take(event.dataTransfer.files[0]);
  };
  return zone;
}

/** @param {[string, string][]} figures Each is a label and a value. */
export function stats(figures) {
  return el(
    "dl",
    "stats",
    ...figures.map(([label, value]) => el("div", "", el("dt", "faint", label), el("dd", "", value))),
  );
}

/** @param {string[]} titles @param {unknown[][]} rows Cells are nodes or JSON values. */
export function table(titles, rows, spell = show) {
  const classes = titles.map((_, i) => (rows.some((cells) => typeof cells[i] === "number") ? "number" : ""));
  /** @param {unknown} value @param {number} i */
  const cell = (value, i) =>
    value instanceof Node
      ? el("td", value instanceof HTMLUListElement ? "prose" : "", value)
      : el("td", classes[i], spell(value));
  const head = el(
    "tr",
    "",
    ...titles.map((title, i) => el("th", { className: classes[i], scope: "col" }, title)),
  );
  const body = rows.map((cells) => el("tr", "", ...cells.map(cell)));
  return el(
    "div",
    { className: "scroll", tabIndex: 0 },
    el("table", "", el("thead", "", head), el("tbody", "", ...body)),
  );
}

/** @param {Row[]} rows @param {string[]} [columns] */
export function tableOf(rows, columns = Object.keys(rows[0] ?? {}), spell = show) {
  if (rows.length === 0) return faint("There are none.");
  return table(
    columns,
    rows.map((values) => columns.map((name) => values[name])),
    spell,
  );
}

/** @param {string[]} lines */
export const list = (lines) => el("ul", "", ...lines.map((line) => el("li", "", line)));

/** The command is worked out when it is opened, and whenever its form changes. @param {() => string} command */
export function curlBox(command) {
  const text = el("pre");
  const refresh = () => (text.textContent = command());
  const copy = navigator.clipboard && action("Copy", () => navigator.clipboard.writeText(refresh()));
  const box = el("details", "", el("summary", "", "As curl"), text, copy);
  box.ontoggle = () => {
    refresh();
    box.closest("form")?.addEventListener("input", refresh);
  };
  return box;
}
