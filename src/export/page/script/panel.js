// Draws a lens or another pane.

import { element, fill } from './dom.js';

/** Lines, blocks, shapes, arrows and signs, which take one column in a terminal. */
const SYMBOL = /([\u2190-\u23ff\u2500-\u27ff])/;

/**
 * @param {Data} data
 * @param {HTMLElement} box
 * @param {number[]} rows
 */
export function drawPicture(data, box, rows) {
  const piece = (/** @type {string} */ text, /** @type {number} */ at) =>
    at % 2 ? element('i', 'cell', text) : text;
  const span = (/** @type {[string, string]} */ [className, text]) =>
    element('span', className, ...text.split(SYMBOL).map(piece));
  box.classList.remove('wrapping');
  fill(box, rows.map(row => element('div', '', ...data.drawn[row].map(span))));
}

/**
 * Draws the wide picture if `box` has room for it.
 * @param {Data} data
 * @param {HTMLElement} box
 * @param {Drawing} drawing
 */
export function fitPicture(data, box, drawing) {
  drawPicture(data, box, drawing.wide);
  if (box.scrollWidth <= box.clientWidth) return;
  drawPicture(data, box, drawing.narrow);
  box.classList.add('wrapping');
}
