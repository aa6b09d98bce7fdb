// What is said of the marked value.

import { counted, element, link } from './dom.js';
import { spelling } from './line.js';
import { isOld } from './model.js';
/** @import { Model } from './model.js' */

const MOST_LINKS = 12;

/**
 * The scene that made a value, if the page has it.
 * @param {Data} data
 * @param {number} value
 */
export function originOf(data, value) {
  const id = String((data.births[value] ?? [0])[0]);
  return data.steps.find(scene => scene.id === id);
}

/**
 * @param {Model} model
 * @param {Row[]} rows
 * @param {number} value
 * @returns {(Node | string)[]}
 */
export function aboutValue(model, rows, value) {
  const { data } = model;
  const lines = rows.filter(row => model.mentions(row, value));
  const word = (lines.length ? model.words(lines[lines.length - 1].line) : data.words).find(it => it.value === value);
  const name = word ? spelling(word).trim().replace(/^(.*):$/, '%$1') : '';
  if (value >= data.registers) {
    return [element('code', '', name), ` · named on ${counted(lines.filter(row => !isOld(row)).length, 'line')}`];
  }
  // The first line of a function is where its arguments are made.
  const isHeader = (/** @type {Row} */ row) => /^(define|declare)$/.test(model.words(row.line)[0].text);
  const uses = lines.filter(row => !isOld(row) && !isHeader(row) && model.entityOf(row) !== value);
  const where = lines.some(row => !isOld(row)) ? `used on ${counted(uses.length, 'line')}` : 'not here after this step';

  const [origin, birth] = [originOf(data, value), data.births[value]];
  let made = 'from the input';
  if (birth) made = birth[0] === null ? 'made by a step that was not recorded' : `made by step ${birth[0]} (${birth[1]})`;
  const maker = origin ? link(origin.id, made) : made + (birth?.[0] ? ', which is not in this page' : '');

  const touches = (/** @type {Part} */ part) =>
    part.marks.some(([, mark, line]) => mark !== 'same' && data.lines[line][0] === value);
  const later = data.steps.filter(it => it !== origin && it.run !== null && it.parts.some(touches));
  const links = later.slice(0, MOST_LINKS).flatMap((it, at) => [at ? ', ' : ' · changed by ', link(it.id, at ? it.id : `step ${it.id}`)]);
  const rest = later.length > MOST_LINKS ? ` and ${later.length - MOST_LINKS} more` : '';
  return [element('code', '', name), ` · ${where} · `, maker, ...links, rest];
}
