// Steps and plays the time cursor.
import { ask } from "./api.js";
import { move } from "./moves.js";
import { keepInView, setCursor } from "./navigate.js";
import { cursorTime, lastMoment, run, visibleRange } from "./run.js";
import { state, update, unasked, watch } from "./state.js";

// Playing crosses the chart's view in this time, so zooming in slows it down.
const PLAY_MILLISECONDS = 15000;

let frame = 0;

/** @param {"forward" | "backward"} direction */
export function stepCursor(direction) {
  update({ isPlaying: false });
  move(async () => {
    const { time } = await ask("change", { time: cursorTime(), direction });
    return () => time !== undefined && setCursor(time);
  });
}

export function togglePlay() {
  const isAtEnd = cursorTime() >= lastMoment() - 1 || state.cursor < 0;
  update({ isPlaying: !state.isPlaying, ...(!state.isPlaying && isAtEnd && { cursor: visibleRange().from }) });
}

/** @param {number} before when the cursor last moved */
function play(before) {
  cancelAnimationFrame(frame);
  if (!state.isPlaying) return;
  frame = requestAnimationFrame(() => {
    const now = performance.now();
    const step = (visibleRange().span * (now - before)) / PLAY_MILLISECONDS;
    const cursor = Math.min(lastMoment(), Math.max(state.cursor, 0) + step);
    unasked(() => {
      update({ cursor, isPlaying: run.isLive || cursor < lastMoment() });
      keepInView(cursor);
    });
    play(now);
  });
}

watch(["isPlaying"], () => play(performance.now()));
