// Turns a row into an element.

import { element, fill } from './dom.js';
import { isOld } from './model.js';
/** @import { Model } from './model.js' */

/** Comparing two lines takes the product of their lengths. */
const MOST_COMPARISONS = 250000;

/** @param {Word} word */
export function spelling(word) {
  return word.demangled ?? word.text;
}

/**
 * What a look hides still shows where the step edits it, or where a search finds it.
 * @param {Model} model
 * @param {Row} row
 * @param {Look} look
 */
export function shownWords(model, row, look) {
  const [own, other] = [model.words(row.line), model.words(row.partner)];
  const isEdit = row.partner !== null && model.data.lines[row.partner][0] === model.entityOf(row);
  const hidden = look.hidden.filter(extra => {
    const text = (/** @type {Word[]} */ words) =>
      words.filter(word => word.extra === extra).map(spelling).join('');
    const isSought = look.sought.includes('!') && text(own).includes(look.sought);
    return !isSought && (!isEdit || text(own) === text(other));
  });
  const isShown = (/** @type {Word} */ word) => !word.extra || !hidden.includes(word.extra);
  return [own.filter(isShown), other.filter(isShown)];
}

/**
 * Holds only text, which is quick to make. `colour` gives it its words.
 * @param {Model} model
 * @param {Row} row
 * @param {Look} look
 */
export function rowElement(model, row, look) {
  const isNew = row.mark === 'added' || row.mark === 'arrived';
  const text = shownWords(model, row, look)[0].map(spelling).join('');
  const made = element(isOld(row) ? 'del' : isNew ? 'ins' : 'div', `row ${row.mark}`, text);
  if (row.label !== undefined) made.dataset.label = row.label;
  if (row.shown) {
    const [shown, kind, hasRun] = row.shown;
    Object.assign(made.dataset, { shown, kind });
    made.classList.toggle('ran', hasRun);
  }
  if (row.note) {
    made.classList.add('fold');
    made.dataset.note = row.note;
  }
  return made;
}

/**
 * @param {Model} model
 * @param {HTMLElement} target
 * @param {Row} row
 * @param {Look} look
 */
export function colour(model, target, row, look) {
  const [words, other] = shownWords(model, row, look);
  const changed = row.partner === null ? [] : changedWords(words, other);
  const found = look.sought ? words.map(spelling).join('').toLowerCase().indexOf(look.sought) : -1;
  /** @type {Node[]} */
  const nodes = [];
  let end = 0;
  words.forEach((word, at) => {
    const whole = spelling(word);
    const text = whole.trimStart();
    const space = whole.slice(0, whole.length - text.length);
    end += whole.length;
    if (space && changed[at] && changed[at - 1]) nodes.push(element('span', 'changed', space));
    else if (space) nodes.push(new Text(space));
    const span = element('span', changed[at] ? 'changed' : word.class, text);
    if (found >= 0 && found < end && end - text.length < found + look.sought.length) {
      span.classList.add('found');
    }
    if (word.value !== undefined) span.dataset.value = String(word.value);
    if (word.value === look.value) span.classList.add('marked');
    if (word.demangled) span.title = word.text.trim();
    nodes.push(span);
  });
  fill(target, nodes);
}

/**
 * Whether each word lies outside a longest common subsequence.
 * @param {Word[]} words
 * @param {Word[]} otherWords
 */
function changedWords(words, otherWords) {
  if (words.length * otherWords.length > MOST_COMPARISONS) return [];
  const [own, other] = [words, otherWords].map(all => all.map(word => word.text.trim()));
  const longest = Array.from({ length: own.length + 1 }, () => new Uint16Array(other.length + 1));
  for (let a = own.length - 1; a >= 0; a--) {
    for (let b = other.length - 1; b >= 0; b--) {
      const skipping = Math.max(longest[a + 1][b], longest[a][b + 1]);
      longest[a][b] = own[a] === other[b] ? longest[a + 1][b + 1] + 1 : skipping;
    }
  }
  const changed = own.map(() => true);
  for (let a = 0, b = 0; a < own.length && b < other.length; ) {
    if (own[a] === other[b]) {
      changed[a++] = false;
      b++;
    } else if (longest[a + 1][b] >= longest[a][b + 1]) a++;
    else b++;
  }
  return changed;
}
