// The page as a debugger: one step at a time, in its whole function.

import { Code } from './code.js';
import { copySelection, moduleText } from './copy.js';
import { byId, element, fill, inputById, linkAway, setAddress } from './dom.js';
import { List } from './list.js';
import { isNotable } from './model.js';
import { drawPicture, fitPicture } from './panel.js';
import { aboutValue, originOf } from './value.js';
/** @import { Model } from './model.js' */

/**
 * Such as `InstCombine on @f`.
 * @param {Scene} scene
 */
export function whereabouts(scene) {
  return scene.pass && `${scene.pass} on ${scene.unit || 'the module'}`;
}

export class Explorer {
  /** @param {Model} model */
  constructor(model) {
    const { data } = model;
    this.model = model;
    this.root = byId('explorer');
    this.code = new Code(model);
    this.list = new List(model);
    this.scene = data.steps[0];
    /** @type {number | null} */
    this.value = null;
    byId('title').textContent = byId('title').title = data.title;
    const names = [...new Set(data.steps.flatMap(it => (it.run === null ? [] : it.parts.map(part => model.nameOf(part)))))];
    const options = names.filter(Boolean).toSorted().map(name => new Option(name, name));
    fill(byId('function'), [new Option('All functions', ''), ...options]);
    byId('function').hidden = options.length < 2;
    this.list.filter('', '');
    this.listen();
  }

  get unit() {
    return inputById('function').value;
  }

  get sought() {
    return inputById('search').value.trim().toLowerCase();
  }

  listen() {
    byId('back').onclick = () => this.move(-1);
    byId('next').onclick = () => this.move(1);
    byId('fold').onchange = byId('metadata').onchange = () => this.draw();
    byId('search').oninput = byId('function').onchange = () => this.refilter();
    byId('toggle-list').onclick = () => this.showList(!this.root.classList.contains('listing'));
    byId('copy').onclick = () => this.copyAll();
    byId('panel').addEventListener('toggle', () => this.drawPanel());
    addEventListener('resize', () => this.drawPanel());
    byId('search').onkeydown = event => {
      if (event.key !== 'Enter' && event.key !== 'Escape') return;
      event.preventDefault();
      if (event.key === 'Escape') this.clearSearch();
      else if (this.list.steps.length === 0) return;
      else this.show(this.list.steps.find(it => it.id === this.sought) ?? this.neighbour(1) ?? this.list.steps[0]);
      this.showList(false);
      this.code.takeKeys();
    };
    byId('list').onclick = ({ target }) => {
      if (target instanceof Element && target.closest('a')) this.showList(false);
    };
    this.code.box.onclick = ({ target, detail }) => {
      if (detail > 1 || !getSelection()?.isCollapsed || !(target instanceof HTMLElement)) return;
      this.mark(target.dataset.value ? Number(target.dataset.value) : null);
    };
    document.addEventListener('copy', event => {
      if (event.target instanceof HTMLInputElement) return;
      copySelection(event, this.model, this.code.box, this.code.rows, this.code.look.hidden);
    });
  }

  /**
   * A step that the page lacks gives the nearest before it, and a word about that.
   * @param {string} id
   */
  open(id) {
    const { steps } = this.model.data;
    const named = steps.find(scene => scene.id === id);
    const scene = named ?? steps.findLast(it => Number(it.id) < Number(id)) ?? steps[0];
    const isMissing = !named && /^\d+$/.test(id);
    this.show(scene, isMissing ? `Step ${id} is not in this page. This is the nearest.` : '');
  }

  /**
   * Sets the filters and the mark for a reader who comes from a slide.
   * @param {string} unit
   * @param {number | null} value
   */
  begin(unit, value) {
    const menu = /** @type {HTMLSelectElement} */ (byId('function'));
    menu.selectedIndex = Math.max(0, [...menu.options].findIndex(option => option.value === unit));
    inputById('search').value = '';
    this.list.filter(this.unit, '');
    this.value = value;
  }

  /** @param {Scene} scene */
  show(scene, notice = '') {
    const isOtherCode = scene.parts[0]?.function !== this.scene.parts[0]?.function;
    if (isOtherCode) this.code.box.scrollTop = 0;
    this.scene = scene;
    this.value = scene.value ?? this.value;
    if (!this.list.isMatch(scene, this.unit, '')) {
      inputById('function').value = '';
      this.list.filter('', this.sought);
    }
    setAddress(scene.id);
    document.title = `${scene.name} · ${this.model.data.title}`;
    byId('notices').textContent = [notice, ...this.model.data.notices].filter(Boolean).join('\n');
    byId('place').replaceChildren(element('span', 'accent', scene.name), scene.pass && ` · ${whereabouts(scene)}`);
    byId('caption').textContent = scene.caption;
    drawPicture(this.model.data, byId('needs'), scene.results ?? []);
    const author = scene.link ? linkAway(scene.link, scene.author) : scene.author;
    const facts = [scene.why, author, ...scene.tags].filter(Boolean);
    byId('byline').replaceChildren(...facts.flatMap((fact) => [' · ', fact]).slice(1));
    this.draw();
  }

  draw() {
    const { model, code, scene, sought } = this;
    const all = model.rows(scene, this.unit);
    const rows = inputById('fold').checked ? model.folded(all, isNotable, 3) : all;
    code.show(rows, { hidden: inputById('metadata').checked ? [] : ['attachment', 'debug'], value: this.value, sought });
    this.list.markCurrent(scene);
    byId('back').setAttribute('aria-disabled', String(!this.neighbour(-1)));
    byId('next').setAttribute('aria-disabled', String(!this.neighbour(1)));
    byId('copy').hidden = !all.some(row => row.isCode);
    const isGone = this.value !== null && !all.some(row => model.mentions(row, this.value));
    this.mark(isGone ? null : this.value);
    if (all.length === 0) byId('status').textContent = 'None of the functions in this page is in the module here.';
    this.drawPanel();
    this.list.reveal();

    const changed = code.placesOf(isNotable);
    const isWanted = (/** @type {Row} */ row) =>
      sought ? row.line !== null && this.list.lineHas(row.line, sought) : model.entityOf(row) === this.value;
    const wanted = sought || this.value !== null ? code.placesOf(row => isWanted(row) && (!changed.length || isNotable(row))) : [];
    code.reveal(wanted.length ? wanted.slice(0, 1) : changed);
  }

  drawPanel() {
    const { panel } = this.scene;
    byId('panel').hidden = !panel;
    if (!panel) return;
    byId('panel-title').textContent = panel.title;
    fitPicture(this.model.data, byId('picture'), panel);
  }

  /** @param {number | null} value */
  mark(value) {
    this.value = value;
    this.code.mark(value);
    const keys = element('span', 'keys', 'Step with ', element('kbd', '', '←'), ' ', element('kbd', '', '→'), '. ');
    const hint = element('span', 'dim', keys, 'Pick a value to see its uses and its origin.');
    const about = value === null ? [hint] : aboutValue(this.model, this.model.rows(this.scene, this.unit), value);
    // A screen reader would say the hint again at every step.
    if (value !== null || byId('status').textContent !== hint.textContent) byId('status').replaceChildren(...about);
  }

  /**
   * Goes through the values in the order of their lines, from the step's change.
   * @param {1 | -1} direction
   */
  markNext(direction) {
    const { model, code } = this;
    const defined = (/** @type {Row} */ row) => model.words(row.line).find(it => it.value === model.entityOf(row))?.value;
    const places = code.placesOf(row => defined(row) !== undefined);
    const own = places.filter(at => defined(code.rows[at]) === this.value);
    const start = Math.max(0, code.rows.findIndex(isNotable));
    const place = direction > 0
      ? places.find(at => at > (own.at(-1) ?? start - 1))
      : places.findLast(at => at < (own[0] ?? start + 1));
    if (place === undefined) return;
    this.mark(defined(code.rows[place]) ?? null);
    code.reveal([place]);
  }

  /**
   * The nearest step that passes the filters and a test.
   * @param {1 | -1} direction
   * @param {(scene: Scene) => boolean} test
   */
  neighbour(direction, test = () => true) {
    const { steps } = this.model.data;
    for (let at = steps.indexOf(this.scene) + direction; steps[at]; at += direction) {
      if (this.list.has(steps[at]) && test(steps[at])) return steps[at];
    }
    return undefined;
  }

  /**
   * @param {1 | -1} direction
   * @param {(scene: Scene) => boolean} [test]
   */
  move(direction, test) {
    const scene = this.neighbour(direction, test);
    if (scene) this.show(scene);
  }

  refilter() {
    this.list.filter(this.unit, this.sought);
    const other = this.neighbour(1) ?? this.neighbour(-1);
    if (other && !this.list.isMatch(this.scene, this.unit, '')) this.show(other);
    else this.draw();
  }

  clearSearch() {
    inputById('search').value = '';
    this.refilter();
  }

  /**
   * On a narrow screen the list takes the place of the step.
   * @param {boolean} isShown
   */
  showList(isShown) {
    this.root.classList.toggle('listing', isShown);
    byId('toggle-list').setAttribute('aria-expanded', String(isShown));
    if (isShown) this.list.reveal();
  }

  async copyAll() {
    const parts = [...new Set(this.code.rows.map(row => row.part))];
    const text = moduleText(this.model, parts);
    const form = parts.some(part => this.model.isMachine(part)) ? 'LLVM prints machine code' : 'a module that LLVM reads';
    try {
      await navigator.clipboard.writeText(text);
      byId('status').textContent = `Copied, as ${form}.`;
    } catch {
      getSelection()?.selectAllChildren(this.code.box);
      byId('status').textContent = 'The browser keeps its clipboard from this page. The IR is selected: copy it now.';
    }
  }

  /**
   * @param {string} key
   * @returns {(() => void) | undefined}
   */
  actionFor(key) {
    const { list, scene, value } = this;
    const startsPass = (/** @type {Scene} */ it) => it.run === null || it.run !== list.steps[list.steps.indexOf(it) - 1]?.run;
    const origin = () => (value === null ? undefined : originOf(this.model.data, value));
    switch (key) {
      case 'ArrowRight': case 'n': return () => this.move(1);
      case 'ArrowLeft': case 'p': return () => this.move(-1);
      case ']': return () => this.move(1, it => it.run === null || it.run !== scene.run);
      case '[': return () => this.move(-1, startsPass);
      case 'g': return () => this.show(list.steps[0] ?? scene);
      case 'G': return () => this.show(list.steps.at(-1) ?? scene);
      case 'j': return () => this.markNext(1);
      case 'k': return () => this.markNext(-1);
      case 'o': return () => location.assign(`#${(origin() ?? scene).id}`);
      case '/': return () => {
        this.showList(true);
        inputById('search').select();
        inputById('search').focus();
      };
      case 'Escape': return () => {
        this.showList(false);
        if (value === null) this.clearSearch();
        else this.mark(null);
      };
      default: return undefined;
    }
  }
}
