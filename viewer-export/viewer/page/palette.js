// The colours of theme.css, for what is drawn on a canvas.
import { run } from "./run.js";

const TINTS = 8;
const NAMED_COLOURS = 12;

/** @type {Map<string, string>} */
const known = new Map();

/** @param {string} theme light, dark, or empty for the system's */
export function applyTheme(theme) {
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  known.clear();
}

/** @param {string} name of a style variable */
export function colour(name) {
  if (!known.has(name))
    known.set(name, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim());
  return known.get(name) ?? "";
}

/** @param {number} category */
function variableOf(category) {
  const name = run.categories[category]?.name ?? "system";
  const number = category - run.categories.findIndex((other) => other.name === name);
  return name === "tint" ? `tint-${number % TINTS}` : name === "named" ? `named-${number % NAMED_COLOURS}` : name;
}

/** @param {number} category */
export const categoryColour = (category) => colour(variableOf(category));

/** The same for a style, where it follows the theme by itself. @param {number} category */
export const categoryStyle = (category) => `var(--${variableOf(category)})`;

/** Red, green and blue. @param {string} hex like #0072b2 */
export const channelsOf = (hex) => [1, 3, 5].map((start) => parseInt(hex.slice(start, start + 2), 16));

/** Black or white, whichever reads better. @param {string} background */
export function inkOn(background) {
  const [red, green, blue] = channelsOf(background);
  return 0.299 * red + 0.587 * green + 0.114 * blue > 135 ? "#11161d" : "#ffffff";
}
