// The viewer's page runs in a browser. All other JavaScript here is test tooling that runs under Node.
const js = require("@eslint/js");
const globals = require("globals");

const page = ["viewer-export/viewer/page/*.js"];
const markup = /^(innerHTML|outerHTML|insertAdjacentHTML|setHTMLUnsafe|srcdoc)$/;

module.exports = [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { ignores: page, languageOptions: { globals: globals.node } },
  {
    files: page,
    languageOptions: { globals: globals.browser },
    rules: {
      "no-eval": "error",
      "no-shadow": "error",
      "no-restricted-syntax": [
        "error",
        { selector: `Identifier[name=${markup}]`, message: "Names and source from a trace must stay text." },
      ],
    },
  },
];
