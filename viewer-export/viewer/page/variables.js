// The names of the static variables that locks and other objects are.
import { ask } from "./api.js";

const MOST_KNOWN = 20000;

/** @type {Map<string, string>} empty where there is none */
const known = new Map();

/** @typedef {{rank: number, address: string}} Located */

/** Returns whether it has learnt any. @param {Located[]} objects */
export async function learnNames(objects) {
  if (known.size > MOST_KNOWN) known.clear();
  const unknown = objects.filter(({ rank, address }) => !known.has(`${rank} ${address}`));
  for (const { rank, address } of unknown) {
    const { name = "" } = await ask("variable", { rank, address: String(BigInt(address)) });
    // A lock's address is also that of the C library's first field in it.
    known.set(`${rank} ${address}`, name.replace(/\.(_[_M]\w*)\b.*$/, ""));
  }
  return unknown.some(nameOf);
}

/** Empty unless learnNames has found one. @param {Located} object */
export const nameOf = ({ rank, address }) => known.get(`${rank} ${address}`) ?? "";
