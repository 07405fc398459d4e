import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"];

export default [
  { ignores: ["build/"] },
  js.configs.recommended,
  { files: ["tests/**", "bench/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ["web/**/*.js"],
    languageOptions: { globals: { ...globals.browser, Chart: "readonly", L: "readonly" } },
    rules: {
      "no-restricted-properties": [
        "error",
        ...markup.map((property) => ({ property, message: "Use el() from dom.js." })),
      ],
    },
  },
];
