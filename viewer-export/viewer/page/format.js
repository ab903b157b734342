// Numbers and places as text for people.
/** @import {Place} from "./types.js" */

/** @typedef {[size: number, name: string][]} Units */

/** @type {Units} */
const TIME_UNITS = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
  [1, "ns"],
];
/** @type {Units} */
const SIZE_UNITS = [
  [1e12, "TB"],
  [1e9, "GB"],
  [1e6, "MB"],
  [1e3, "kB"],
  [1, "B"],
];

/** @param {Units} units @param {number} value */
const unitOf = (units, value) => units.find(([size]) => Math.abs(value) >= size * 0.9995) ?? units[units.length - 1];

/** @param {number} value */
const threeDigits = (value) => String(Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3)));

/** @param {Units} units @param {number} value */
function scaled(units, value) {
  const [size, name] = unitOf(units, value);
  return `${threeDigits(value / size)} ${name}`;
}

/** @param {number} nanoseconds */
export const duration = (nanoseconds) => scaled(TIME_UNITS, nanoseconds);

/** @param {number} bytes */
export const size = (bytes) => scaled(SIZE_UNITS, bytes);

/**
 * A point in time, with enough digits to tell it from one that is `step` later.
 * @param {number} time
 * @param {number} step
 */
export function instant(time, step) {
  const [unit, name] = unitOf(TIME_UNITS, Math.max(time, step));
  const digits = Math.ceil(Math.log10(unit / Math.max(step, 1)) - 1e-9);
  return time ? `${(time / unit).toFixed(Math.max(0, digits))} ${name}` : "0";
}

/** @param {number} value */
export const whole = (value) => String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");

/** @param {number} value @param {string} noun */
export const count = (value, noun) => `${whole(value)} ${noun}${value === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;

/** @param {number} share */
export const percent = (share) =>
  share > 0 && share < 0.001 ? "<0.1%" : `${(share * 100).toFixed(share < 0.0995 ? 1 : 0)}%`;

/** A counter's value. @param {number} value @param {string} [unit] */
export function quantity(value, unit = "") {
  if (unit === "ns") return duration(value);
  if (unit === "bytes" || unit === "B") return size(value);
  return `${Math.abs(value) >= 1000 ? whole(value) : threeDigits(value)} ${unit}`.trim();
}

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

/** For show only: through a symbolic link, `..` may lead elsewhere. @param {string} path */
export function withoutDetours(path) {
  /** @type {string[]} */
  const names = [];
  for (const name of path.split("/"))
    if (name === ".." && !["", ".."].includes(names.at(-1) ?? "")) names.pop();
    else if (name !== ".") names.push(name);
  return names.join("/");
}

/** Shortens the paths in a sentence. @param {string} text */
export const withoutFolders = (text) => text.replaceAll(/(?<=^|\s)\/\S*\//g, "");

/** @param {Place | null | undefined} place */
export const position = (place) => (place?.file ? `${baseName(place.file)}:${place.line}` : "");

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
