// Tells comments, literals and keywords apart, well enough to make C and C++ easy on the eye.
import { element } from "./dom.js";

const KEYWORDS =
  "auto bool break case catch char class const constexpr continue default delete do double else enum extern float for " +
  "goto if inline int long namespace new private public return short signed sizeof static struct switch template " +
  "throw try typedef typename union unsigned using virtual void volatile while";

const TOKEN = new RegExp(
  String.raw`(?<comment>//.*|/\*.*?(?:\*/|$))|(?<literal>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\b\d[\w.]*)|` +
    String.raw`(?<keyword>^\s*#\s*\w+|\b(?:${KEYWORDS.replaceAll(" ", "|")})\b)`,
  "g",
);

/** @param {string} text */
const leavesCommentOpen = (text) =>
  text.includes("/*") &&
  [...text.matchAll(TOKEN)].some(([token]) => token.startsWith("/*") && !token.slice(2).endsWith("*/"));

/** @param {string[]} lines */
export function colourise(lines) {
  // A line that continues a comment is read with an opening in front.
  let opening = "";
  const openings = lines.map((line) => {
    const own = opening;
    opening = leavesCommentOpen(own + line) ? "/*" : "";
    return own;
  });

  /** @param {number} index */
  function tokens(index) {
    const text = openings[index] + lines[index];
    const parts = [];
    let done = openings[index].length;
    for (const match of text.matchAll(TOKEN)) {
      const kind = Object.keys(match.groups ?? {}).find((name) => match.groups?.[name] !== undefined);
      const end = match.index + match[0].length;
      parts.push(text.slice(done, Math.max(done, match.index)));
      parts.push(element("span", { class: kind }, text.slice(Math.max(done, match.index), end)));
      done = end;
    }
    return [...parts, text.slice(done)];
  }
  return { length: lines.length, tokens };
}
