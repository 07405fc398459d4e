// An image before and after it is cut down to a palette.
import { curl, request, shellWord } from "./api.js";
import { el, save } from "./dom.js";
import { number, percent } from "./format.js";
import { action, card, choice, curlBox, dropZone, faint, heading, load, row, stack } from "./widgets.js";

/** @param {string} title @param {Blob} file @param {import("./dom.js").Child[]} more */
function picture(title, file, ...more) {
  const image = el("img", { className: "picture", alt: title, src: URL.createObjectURL(file) });
  image.onload = () => URL.revokeObjectURL(image.src);
  return card(title, image, el("div", "row apart", faint(`${number(file.size / 1000)} kB`), ...more));
}

/** @param {import("./api.js").Row} color */
function swatch({ color, alpha, share }) {
  const element = el("span", { title: `${color}, ${percent(share)}` });
  Object.assign(element.style, { background: color, opacity: alpha / 255, flexGrow: share * 1000 });
  return element;
}

/** @param {File} file @param {string} url */
async function compare(file, url) {
  const [image, listed] = await Promise.all([
    request("POST", url, file),
    request("POST", `${url}&format=json`, file),
  ]);
  const [png, { rows }] = await Promise.all([image.blob(), listed.json()]);
  return stack(
    el(
      "div",
      "halves",
      picture("Before", file),
      picture(
        "After",
        png,
        action("Download PNG", async () => save(png, "palette.png")),
      ),
    ),
    card(
      "Its colours, by their share",
      el("div", "swatches", ...rows.map(swatch)),
      curlBox(() => curl(url, `--data-binary ${shellWord(`@${file.name}`)} -o palette.png`)),
    ),
  );
}

export function paletteView() {
  const colors = choice(["2", "4", "8", "16", "32", "64", "128", "256"], "16");
  const dither = el("input", { type: "checkbox" });
  const result = stack();
  /** @param {File} file */
  function take(file) {
    const redraw = () =>
      load(result, compare(file, `images/quantize?colors=${colors.value}&dither=${dither.checked}`));
    colors.onchange = dither.onchange = redraw;
    redraw();
  }
  const takeExample = async () =>
    take(new File([await (await fetch("console/sunset.png")).blob()], "sunset.png"));
  return stack(
    heading("Palette", "A smaller PNG, and a picture's main colours. Nothing is stored."),
    dropZone("Drop a picture here, or choose one", "PNG or JPEG", take),
    row(
      el("label", "row", "Colours", colors),
      el("label", "row", dither, "Dither"),
      action("Use the example", takeExample),
    ),
    result,
  );
}
