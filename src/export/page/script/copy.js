// Gives rows back as text that LLVM reads.

import { isOld } from './model.js';
/** @import { Model } from './model.js' */

/** The places of definitions from here on come after the functions. */
const AFTER_FUNCTIONS = 4;

/**
 * The functions after their scene, with all that they need, and without debug info. Machine
 * code makes no module, and is given as LLVM prints it.
 * @param {Model} model
 * @param {Part[]} parts
 */
export function moduleText(model, parts) {
  const { lines, needs, definitions } = model.data;
  const functions = parts.map(part => model.linesOf(part)).filter(all => all.length > 0);
  if (parts.some(part => model.isMachine(part))) {
    const spell = (/** @type {number} */ line) => model.words(line).filter(it => it.extra !== 'debug').map(it => it.text);
    return functions.flat().map(line => `${spell(line).join('')}\n`).join('');
  }
  const defined = new Set(functions.map(([header]) => lines[header][0]));
  const needed = new Set(functions.flat().flatMap(line => needs[lines[line][2]]));
  const others = [...needed].map(at => definitions[at]).filter(([, id]) => !defined.has(id));
  others.sort(([place, id], [otherPlace, otherId]) => place - otherPlace || id - otherId);
  const paragraphs = [...new Set(others.map(([place]) => place))].map(place => ({
    isLate: place >= AFTER_FUNCTIONS,
    text: others.filter(it => it[0] === place).map(it => it[2]).join('\n'),
  }));
  const all = [
    ...paragraphs.filter(it => !it.isLate).map(it => it.text),
    ...functions.map(it => functionText(model, it)),
    ...paragraphs.filter(it => it.isLate).map(it => it.text),
  ];
  // A numbered global would have to follow all those before it. Strings are passed over.
  const quoted = all.join('\n\n').replace(/"[^"]*"|@(\d+)/g, (it, n) => (n ? `@"${n}"` : it));
  return quoted && `${quoted}\n`;
}

/**
 * LLVM reads only numbers that rise and names that differ, so any other is quoted.
 * @param {Model} model
 * @param {number[]} lines
 */
function functionText(model, lines) {
  /** @type {Map<number | undefined, string>} */
  const names = new Map();
  const taken = new Set();
  let last = -1;
  lines.forEach((line, at) => {
    const words = model.words(line);
    const own = words.slice(0, 1).filter(word => word.value === model.data.lines[line][0]);
    for (const { text, value, class: kind } of at === 0 ? words : own) {
      if (value === undefined || kind === 'global') continue;
      const name = text.trim().replace(/^%|:$/g, '');
      if (taken.has(name)) names.set(value, `"${name.replaceAll('"', '')}#${value}"`);
      else if (/^\d+$/.test(name) && Number(name) <= last) names.set(value, `"${name}"`);
      else if (/^\d+$/.test(name)) last = Number(name);
      taken.add(name);
    }
  });
  const spell = (/** @type {Word} */ { text, value, extra }) => {
    const name = names.get(value);
    if (extra === 'debug') return '';
    if (name === undefined) return text;
    return text.endsWith(':') ? `${name}:` : `${text.slice(0, text.indexOf('%'))}%${name}`;
  };
  return lines.map(line => model.words(line).map(spell).join('')).join('\n');
}

/**
 * Whole functions become a module. Other rows are given as LLVM spells them, and those that the
 * step removed only where nothing else is selected.
 * @param {Model} model
 * @param {Row[]} rows
 * @param {Extra[]} hidden
 */
export function selectionText(model, rows, hidden) {
  const code = rows.filter(row => row.isCode);
  const parts = [...new Set(code.map(row => row.part))];
  const length = parts.reduce((sum, part) => sum + model.linesOf(part).length, 0);
  if (code.length > 0 && code.length === length) return moduleText(model, parts);
  const lines = rows.filter(row => row.line !== null);
  const kept = lines.every(isOld) ? lines : lines.filter(row => !isOld(row));
  const isShown = (/** @type {Word} */ { extra }) => !extra || extra === 'promise' || !hidden.includes(extra);
  const text = (/** @type {Row} */ row) => model.words(row.line).filter(isShown).map(it => it.text);
  return kept.map(row => `${text(row).join('')}\n`).join('');
}

/**
 * Answers a copy from `box`, which shows `rows`. A piece of one line is left to the browser.
 * @param {ClipboardEvent} event
 * @param {Model} model
 * @param {HTMLElement} box
 * @param {Row[]} rows
 * @param {Extra[]} hidden
 */
export function copySelection(event, model, box, rows, hidden) {
  const selection = getSelection();
  if (!selection?.rangeCount || selection.isCollapsed || !box.checkVisibility()) return;
  const range = selection.getRangeAt(0);
  const children = [...box.querySelectorAll('.row')];
  const selectedText = (/** @type {Element} */ child) => {
    if (!range.intersectsNode(child) || child.hasAttribute('hidden')) return '';
    const piece = new Range();
    piece.selectNodeContents(child);
    if (child.contains(range.startContainer)) piece.setStart(range.startContainer, range.startOffset);
    if (child.contains(range.endContainer)) piece.setEnd(range.endContainer, range.endOffset);
    return piece.toString().trim();
  };
  const selected = children.flatMap((child, at) => (selectedText(child) ? [at] : []));
  const first = children[selected[0]];
  if (!first || (selected.length === 1 && selectedText(first) !== first.textContent?.trim())) return;
  event.clipboardData?.setData('text/plain', selectionText(model, selected.map(at => rows[at]), hidden));
  event.preventDefault();
}
