// The list of passes and their steps, and the search that narrows it.

import { byId, counted, element, fill, link } from './dom.js';
import { spelling } from './line.js';
/** @import { Model } from './model.js' */

/** The passes of this many matches are opened. */
const MATCHES_IN_VIEW = 200;
/** How many links are laid out together. */
const BATCH = 50;

export class List {
  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    this.box = byId('list');
    /** The steps that pass the filters. */
    this.steps = model.data.steps;
    /** @type {Map<Scene, () => HTMLDetailsElement>} Opens the pass of each step. */
    this.openers = new Map();
    /** @type {Map<Scene, HTMLElement>} */
    this.links = new Map();
    /** @type {HTMLDetailsElement | undefined} A pass that is open only because of the step in it. */
    this.passing = undefined;
    /** @type {HTMLElement | undefined} */
    this.current = undefined;
    /** @type {string[]} */
    this.texts = [];
  }

  /**
   * @param {number} line
   * @param {string} sought
   */
  lineHas(line, sought) {
    if (this.texts[line] === undefined) {
      const words = this.model.words(line);
      const spellings = new Set([words.map(spelling).join(''), words.map(it => it.text).join('')]);
      this.texts[line] = [...spellings].join('\n').toLowerCase();
    }
    return this.texts[line].includes(sought);
  }

  /**
   * A step is found by its number, its words or its changed lines; the input and the result, by any line.
   * @param {Scene} scene
   * @param {string} unit
   * @param {string} sought
   */
  isMatch(scene, unit, sought) {
    const parts = scene.parts.filter(part => !unit || this.model.nameOf(part) === unit);
    if (unit && parts.length === 0) return false;
    if (!sought || scene.id === sought) return true;
    const words = [scene.caption, scene.pass, scene.unit, scene.author, scene.why, ...scene.tags];
    if (words.join('\n').toLowerCase().includes(sought)) return true;
    return parts.some(part => {
      const lines = scene.run === null ? this.model.linesOf(part) : [];
      return [...lines, ...part.marks.map(it => it[2])].some(line => this.lineHas(line, sought));
    });
  }

  /**
   * @param {string} unit The one function to keep, or nothing for all.
   * @param {string} sought
   */
  filter(unit, sought) {
    this.steps = this.model.data.steps.filter(scene => this.isMatch(scene, unit, sought));
    const count = this.steps.length;
    const verdict = count ? `Found in ${counted(count, 'step')}` : 'No step matches';
    byId('matches').textContent = sought && verdict;
    this.openers.clear();
    this.links.clear();
    /** @type {Scene[][]} */
    const runs = [];
    this.steps.forEach((scene, at) => {
      if (scene.run === null || scene.run !== this.steps[at - 1]?.run) runs.push([]);
      runs[runs.length - 1].push(scene);
    });
    // One name on every row would only crowd out the passes' own.
    const hasSeveral = new Set(this.model.data.steps.map(scene => scene.unit).filter(Boolean)).size > 1;
    fill(this.box, runs.map(run => (run[0].run === null ? this.linkTo(run[0]) : this.pass(run, hasSeveral))));
    if (sought) for (const scene of this.steps.slice(0, MATCHES_IN_VIEW)) this.openers.get(scene)?.();
  }

  /** @param {Scene} scene */
  has(scene) {
    return this.openers.has(scene) || this.links.has(scene);
  }

  /**
   * Its links are made when it is first opened.
   * @param {Scene[]} run
   * @param {boolean} namesUnit
   */
  pass(run, namesUnit) {
    const [first, last] = [run[0], run[run.length - 1]];
    const unit = namesUnit && run.every(scene => scene.unit === first.unit) ? first.unit : '';
    const steps = element('span', 'number', first === last ? first.id : `${first.id}–${last.id}`);
    const summary = element('summary', '', element('b', '', first.pass), ' ', element('span', 'text dim', unit), ' ', steps);
    summary.title = `${first.pass} ${unit}`;
    const details = /** @type {HTMLDetailsElement} */ (element('details', '', summary));
    const open = () => {
      for (let at = (details.childElementCount - 1) * BATCH; at < run.length; at += BATCH) {
        details.append(element('div', 'batch', ...run.slice(at, at + BATCH).map(scene => this.linkTo(scene))));
      }
      details.open = true;
      return details;
    };
    details.addEventListener('toggle', () => details.open && open());
    for (const scene of run) this.openers.set(scene, open);
    return details;
  }

  /** @param {Scene} scene */
  linkTo(scene) {
    const isEnd = scene.id === '0' || scene.id === 'result';
    const lead = scene.run === null ? scene.name : element('span', 'number', scene.id);
    const made = link(scene.id, lead, ' ', element('span', 'text', isEnd ? '' : scene.caption));
    made.title = scene.caption;
    this.links.set(scene, made);
    return made;
  }

  /** @param {Scene} scene */
  markCurrent(scene) {
    const wasOpen = this.links.get(scene)?.closest('details')?.open;
    const details = this.openers.get(scene)?.();
    if (details !== this.passing) {
      if (this.passing) this.passing.open = false;
      this.passing = wasOpen ? undefined : details;
    }
    this.current?.removeAttribute('aria-current');
    this.current = this.links.get(scene);
    this.current?.setAttribute('aria-current', 'step');
  }

  reveal() {
    if (!this.current) return;
    const { offsetTop, offsetHeight } = this.current;
    const { scrollTop, clientHeight } = this.box;
    if (offsetTop < scrollTop || offsetTop + offsetHeight > scrollTop + clientHeight) {
      this.box.scrollTop = offsetTop - clientHeight / 3;
    }
  }
}
