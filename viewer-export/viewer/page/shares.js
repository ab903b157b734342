// A strip's shares as a picture, with a pixel column for each of its columns. A rectangle for each share would
// take several times as long, and on every repaint.
import { categoryColour, channelsOf } from "./palette.js";
import { listed, state } from "./state.js";
/** @import {Strip} from "./strips.js" */

export const FULL_SHARE = 255;
export const FADED = 0.18;
const CHANNELS = 4;

/** @type {WeakMap<Strip, {key: string, image: ImageData}>} */
const images = new WeakMap();
// One for all, since the browser is slow to free canvases.
const easel = new OffscreenCanvas(1, 1);

/** @typedef {{shares: Uint8Array, channels: number[], isMuted: boolean}} Layer */

/**
 * Adds one column's shares to `sums`, from the bottom: for each pixel, the colours times their opacity, and
 * the opacity.
 * @param {Float32Array} sums @param {Layer[]} layers @param {number} column @param {boolean} isFaded
 * @param {number} leastHeight
 */
function stack(sums, layers, column, isFaded, leastHeight) {
  const height = sums.length / CHANNELS;
  let below = 0;
  for (const { shares, channels, isMuted } of layers) {
    if (!shares[column]) continue;
    const end = Math.min(height, below + Math.max((shares[column] / FULL_SHARE) * height, below ? 0 : leastHeight));
    for (let y = Math.floor(below); y < end; y++) {
      const opacity = (Math.min(end, y + 1) - Math.max(below, y)) * (isMuted || isFaded ? FADED : 1);
      sums[CHANNELS * y] += opacity * channels[0];
      sums[CHANNELS * y + 1] += opacity * channels[1];
      sums[CHANNELS * y + 2] += opacity * channels[2];
      sums[CHANNELS * y + 3] += opacity;
    }
    below = end;
  }
}

/** @param {Strip} strip @param {Layer[]} layers @param {number} height @param {number} leastHeight */
function render(strip, layers, height, leastHeight) {
  const image = new ImageData(layers[0].shares.length, height);
  const { data, width } = image;
  const sums = new Float32Array(CHANNELS * height);
  for (let column = 0; column < width; column++) {
    stack(sums.fill(0), layers, column, strip.hits?.[column] === 0, leastHeight);
    for (let y = 0; y < height && sums[CHANNELS * y + 3]; y++) {
      const opacity = sums[CHANNELS * y + 3];
      const pixel = CHANNELS * ((height - 1 - y) * width + column);
      data[pixel] = sums[CHANNELS * y] / opacity;
      data[pixel + 1] = sums[CHANNELS * y + 1] / opacity;
      data[pixel + 2] = sums[CHANNELS * y + 2] / opacity;
      data[pixel + 3] = opacity * 255;
    }
  }
  return image;
}

/**
 * Running comes last, as the background of the others.
 * @param {Strip} strip @param {number} height @param {number} leastHeight
 */
function imageOf(strip, height, leastHeight) {
  const key = [height, leastHeight, state.muted, document.documentElement.dataset.theme].join();
  const known = images.get(strip);
  if (known?.key === key) return known.image;
  const muted = listed(state.muted);
  const layers = [...strip.shares]
    .sort(([a], [b]) => (a || Infinity) - (b || Infinity))
    .map(([category, shares]) => ({
      shares,
      channels: channelsOf(categoryColour(category)),
      isMuted: muted.has(String(category)),
    }));
  const image = render(strip, layers, height, leastHeight);
  images.set(strip, { key, image });
  return image;
}

/**
 * The result lasts until the next call.
 * @param {Strip} strip with shares @param {number} height in the screen's pixels @param {number} leastHeight
 */
export function pictureOf(strip, height, leastHeight) {
  const image = imageOf(strip, height, leastHeight);
  if (easel.width !== image.width || easel.height !== height) Object.assign(easel, { width: image.width, height });
  easel.getContext("2d")?.putImageData(image, 0, 0);
  return easel;
}
