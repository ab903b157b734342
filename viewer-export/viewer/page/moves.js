// What the user asks for may need the server's answer. Such a move waits for those before it, and never undoes
// what the user has done since, so the page ends up as if every answer had come at once.
import { complain, inOrder } from "./api.js";
import { run } from "./run.js";
import { asOfNow } from "./state.js";

/** The changes of state that a move leads to, if any. @typedef {(() => unknown) | undefined} Effect */

const enqueue = inOrder();
let pending = 0;

export const isMoving = () => pending > 0;

/**
 * @param {() => Effect | Promise<Effect>} plan asks the server, and changes nothing
 * @param {ReturnType<typeof asOfNow>} apply for a move that the user has asked for earlier
 */
export function move(plan, apply = asOfNow()) {
  const { build } = run;
  pending++;
  enqueue(async () => {
    const effect = run.build === build && (await plan());
    if (effect) apply(effect);
  })
    .catch(complain)
    .finally(() => pending--);
}
