// The scrolling listing. A step changes few of its rows, and only those near the window get colours.

import { byId, element, update } from './dom.js';
import { colour, rowElement } from './line.js';
import { isNotable } from './model.js';
/** @import { Model } from './model.js' */

/** About how many rows are in a group. */
const GROUP = 48;

export class Code {
  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    this.box = byId('code');
    /** @type {Row[]} */
    this.rows = [];
    /** @type {HTMLElement[]} */
    this.elements = [];
    /** @type {Map<string | number, HTMLElement>} The elements, by what they show. */
    this.known = new Map();
    /** @type {Map<HTMLElement, HTMLElement>} The groups, by their first rows. */
    this.groups = new Map();
    /** @type {WeakSet<HTMLElement>} */
    this.coloured = new WeakSet();
    /** @type {Look} */
    this.look = { hidden: [], value: null, sought: '' };
    this.box.addEventListener('scroll', () => this.settle(), { passive: true });
    new ResizeObserver(() => this.settle()).observe(this.box);
    byId('above').onclick = () => this.reveal(this.outOfView()[0].slice(-1));
    byId('below').onclick = () => this.reveal(this.outOfView()[1]);
  }

  /**
   * @param {Row[]} rows
   * @param {Look} look
   */
  show(rows, look) {
    const isSameLook = `${look.hidden}${look.sought}` === `${this.look.hidden}${this.look.sought}`;
    const old = isSameLook ? this.known : new Map();
    this.known = new Map();
    this.elements = rows.map((row, at) => {
      const { line, mark, partner, label, note } = row;
      /** @type {string | number} */
      let key = line !== null && !isNotable(row) ? line : `${[line, mark, partner, label, note]}`;
      if (this.known.has(key)) key = `${key} at ${at}`;
      const made = old.get(key) ?? rowElement(this.model, row, look);
      this.known.set(key, made);
      return made;
    });
    this.group(rows);
    this.rows = rows;
    this.look = look;
    this.mark(look.value);
  }

  /**
   * The browser passes over a group that has not changed. Each begins at a line that is chosen by
   * its number, so an edit disturbs no other group.
   * @param {Row[]} rows
   */
  group(rows) {
    const old = this.groups;
    this.groups = new Map();
    for (let start = 0, end = 1; start < rows.length; end++) {
      if (end < rows.length && (rows[end].line ?? 1) % GROUP !== 0) continue;
      const group = old.get(this.elements[start]) ?? element('div', '');
      update(group, this.elements.slice(start, end));
      this.groups.set(this.elements[start], group);
      start = end;
    }
    update(this.box, [...this.groups.values()]);
  }

  /** Lets the keys scroll the listing. Only a reader who tabs to it gets a ring around it. */
  takeKeys() {
    this.box.classList.add('unannounced');
    this.box.onblur = () => this.box.classList.remove('unannounced');
    this.box.focus({ preventScroll: true });
  }

  /** @param {number | null} value */
  mark(value) {
    this.look.value = value;
    for (const word of this.box.querySelectorAll('.marked')) word.classList.remove('marked');
    if (value === null) return;
    for (const word of this.box.querySelectorAll(`[data-value="${value}"]`)) {
      word.classList.add('marked');
    }
  }

  /**
   * Brings the first of some rows into view, with as many others as fit. It scrolls only if it must.
   * @param {number[]} places
   */
  reveal(places) {
    const { scrollTop, clientHeight } = this.box;
    if (places.length > 0) {
      const [first, last] = [this.elements[places[0]], this.elements[places[places.length - 1]]];
      const [top, bottom] = [first.offsetTop, last.offsetTop + last.offsetHeight];
      if (top < scrollTop || bottom > scrollTop + clientHeight) {
        const spare = clientHeight - (bottom - top);
        this.box.scrollTop = top - (spare > 0 ? spare / 3 : clientHeight / 8);
      }
    }
    this.settle();
  }

  /** @param {(row: Row) => boolean} test */
  placesOf(test) {
    const places = [];
    for (let at = 0; at < this.rows.length; at++) if (test(this.rows[at])) places.push(at);
    return places;
  }

  /**
   * The first row that begins at or below a height.
   * @param {number} height
   */
  rowAt(height) {
    let [low, high] = [0, this.elements.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.elements[middle].offsetTop < height) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The changed rows above the window, and those below it. */
  outOfView() {
    const { scrollTop, clientHeight } = this.box;
    const [first, end] = [this.rowAt(scrollTop - 8), this.rowAt(scrollTop + clientHeight - 8)];
    const changed = this.placesOf(isNotable);
    return [changed.filter(at => at < first), changed.filter(at => at >= end)];
  }

  settle() {
    const { scrollTop, clientHeight } = this.box;
    const [above, below] = this.outOfView();
    const first = Math.max(0, this.rowAt(scrollTop - clientHeight / 4) - 1);
    const end = this.rowAt(scrollTop + clientHeight * 1.25);
    const selection = getSelection();
    const ends = selection?.isCollapsed ? [] : [selection?.anchorNode, selection?.focusNode];
    for (let at = first; at < end; at++) {
      const target = this.elements[at];
      // New nodes would move an end of the selection.
      if (this.coloured.has(target) || ends.some(node => target.contains(node ?? null))) continue;
      colour(this.model, target, this.rows[at], this.look);
      this.coloured.add(target);
    }
    for (const [id, arrow, { length }] of /** @type {const} */ ([['above', '↑', above], ['below', '↓', below]])) {
      byId(id).hidden = length === 0;
      if (length > 0) byId(id).textContent = `${arrow} ${length} more marked`;
    }
  }
}
