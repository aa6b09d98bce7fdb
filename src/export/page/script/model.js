// Rebuilds the rows of any scene from the stored changes.

import { counted } from './dom.js';

/** @param {string} packed */
export async function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'));
  return /** @type {Data} */ (await new Response(stream).json());
}

/** How many patches lie between two states of a function that are kept. */
const KEPT_EVERY = 64;

export class Model {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    /** @type {{ parts: Part[], kept: number[][] }[]} */
    this.histories = data.functions.map(() => ({ parts: [], kept: [[]] }));
    /** @type {Map<Part, number>} How many patches of its function lead to each part. */
    this.versions = new Map();
    for (const part of [...data.steps, ...data.slides].flatMap(scene => scene.parts)) {
      if (part.function === null) continue;
      this.versions.set(part, this.histories[part.function].parts.push(part));
    }
  }

  /**
   * The lines of a part's function after its scene.
   * @param {Part} part
   */
  linesOf(part) {
    if (part.function === null) return [];
    const { parts, kept } = this.histories[part.function];
    const version = this.versions.get(part) ?? 0;
    const start = Math.min(Math.floor(version / KEPT_EVERY), kept.length - 1);
    let lines = kept[start].slice();
    for (let done = start * KEPT_EVERY; done < version; ) {
      for (const [at, gone, come] of parts[done++].patch.toReversed()) {
        if (come.length < 1000) lines.splice(at, gone, ...come);
        else lines = lines.slice(0, at).concat(come, lines.slice(at + gone));
      }
      if (done === kept.length * KEPT_EVERY) kept.push(lines.slice());
    }
    return lines;
  }

  /**
   * @param {Scene} scene
   * @param {string} unit The one function to list, or nothing for all.
   */
  rows(scene, unit = '') {
    /** @type {Row[]} */
    const rows = [];
    for (const part of scene.parts.filter(it => !unit || this.nameOf(it) === unit)) {
      const lines = this.linesOf(part);
      let next = 0;
      const copyUntil = (/** @type {number} */ end) => {
        while (next < end) {
          rows.push({ line: lines[next++], mark: 'same', partner: null, isCode: true, part });
        }
      };
      if (rows.length) rows.push({ line: null, mark: 'same', partner: null, isCode: false, part });
      for (const [at, mark, line, partner, isCode] of part.marks) {
        copyUntil(at);
        rows.push({ line, mark, partner, isCode, part });
        if (isCode) next++;
      }
      copyUntil(lines.length);
    }
    for (const [entity, label] of scene.labels) {
      const row = rows.find(it => !isOld(it) && this.entityOf(it) === entity);
      if (row) row.label ||= label;
    }
    scene.values?.forEach((shown, at) => shown && rows[at] && (rows[at].shown = shown));
    return rows;
  }

  /** @param {Part} part */
  isMachine(part) {
    return part.function !== null && this.data.machine.includes(part.function);
  }

  /** @param {Part} part */
  nameOf(part) {
    return part.function === null ? '' : this.data.functions[part.function];
  }

  /** @param {number | null} line */
  words(line) {
    return line === null ? [] : this.data.lines[line][1].map(word => this.data.words[word]);
  }

  /** @param {Row} row */
  entityOf(row) {
    return row.line === null ? null : this.data.lines[row.line][0];
  }

  /**
   * @param {Row} row
   * @param {number | null} value
   */
  mentions(row, value) {
    return this.words(row.line).some(word => word.value === value);
  }

  /**
   * Puts a fold in place of each stretch that is far from the rows that matter.
   * @param {Row[]} rows
   * @param {(row: Row) => boolean} matters
   * @param {number} context
   */
  folded(rows, matters, context) {
    if (!rows.some(matters)) return rows;
    const isKept = rows.map((row, at) => at === 0 || row.part !== rows[at - 1].part);
    let label = 0;
    rows.forEach((row, at) => {
      if (this.words(row.line)[0]?.class === 'label') label = at;
      if (row.line === null) isKept[(label = at + 1)] = true;
      if (!matters(row)) return;
      isKept.fill(true, Math.max(0, at - context), at + context + 1);
      isKept[label] = true;
    });
    /** @type {Row[]} */
    const kept = [];
    for (let at = 0; at < rows.length; ) {
      let end = at + 1;
      while (!isKept[at] && end < rows.length && !isKept[end]) end++;
      const marked = rows.slice(at, end).filter(isNotable).length;
      const note = counted(end - at, 'line') + (marked ? `, ${marked} of them marked` : '');
      kept.push(end - at > 1 ? { line: null, mark: 'same', partner: null, isCode: false, part: rows[at].part, note } : rows[at]);
      at = end;
    }
    return kept;
  }
}

/** @param {Row} row */
export function isOld(row) {
  return row.mark === 'removed' || row.mark === 'left';
}

/** @param {Row} row */
export function isNotable(row) {
  return row.mark !== 'same' || row.label !== undefined;
}
