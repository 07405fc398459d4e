// Asks for the server's key.
import { get, setKey } from "./api.js";
import { el, fill } from "./dom.js";
import { card, failure, field, form, heading, row, stack } from "./widgets.js";

/** @param {() => void} next Called once the key works. */
export function keyView(next) {
  const input = el("input", { type: "password", autocomplete: "off", pattern: "\\s*[!-~]*\\s*" });
  const outcome = stack();
  function submit() {
    setKey(input.value.trim());
    get("algorithms?limit=1").then(
      () => next(),
      (error) => fill(outcome, failure(error.message)),
    );
  }
  const help =
    "The server's KINDRED_API_KEY, or a key with the scope read or more. It is kept only in this tab.";
  const entry = form(
    submit,
    field("Key", input, help),
    row(el("button", "primary", "Use this key")),
    outcome,
  );
  return stack(
    heading("Enter the key", "A server that has a key shows nothing without it."),
    card("Access", entry),
  );
}
