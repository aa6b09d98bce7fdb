// A tour as slides. The text is as large as fits, and what no readable size holds goes on further pages.

import { copySelection } from './copy.js';
import { byId, element, fill, setAddress } from './dom.js';
import { whereabouts } from './explorer.js';
import { colour, rowElement } from './line.js';
import { isNotable, isOld } from './model.js';
import { drawPicture, fitPicture } from './panel.js';
/** @import { Model } from './model.js' */

/** On a screen this small, a slide scrolls like any page. */
const SMALL_SCREEN = '(max-width: 50rem), (max-height: 30rem)';
/** @type {Extra[]} */
const SLIDE_HIDES = ['promise', 'attachment', 'debug'];
/** No screen holds more. */
const MOST_ROWS = 70;
/** So many are taken in at a glance on a phone. */
const FEW_ROWS = 20;
/** In pixels. */
const SHORTEST_SWIPE = 60;

/** @typedef {{ isBeside: boolean, picture: number[], size: number }} Arrangement */

export class Slides {
  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    this.root = byId('slides');
    this.index = 0;
    this.page = 0;
    /** @type {Row[]} */
    this.rows = [];
    /** @type {HTMLElement[][][]} The rows on each page, of the IR and of the panel. */
    this.pages = [];
    byId('slide-back').onclick = () => this.move(-1);
    byId('slide-next').onclick = () => this.move(1);
    byId('full-screen').onclick = () => this.toggleFullScreen();
    byId('full-screen').hidden = !document.fullscreenEnabled;
    addEventListener('resize', () => this.root.hidden || this.show(this.index, this.page));
    document.addEventListener('copy', event => this.root.hidden || copySelection(event, model, byId('slide-code'), this.rows, this.hides));
    this.listenForSwipes();
  }

  get scene() {
    return this.model.data.slides[this.index];
  }

  /** In a run, an attribute may be what makes poison. */
  get hides() {
    return SLIDE_HIDES.filter(extra => extra !== 'promise' || !this.scene.values);
  }

  get pageCount() {
    return Math.max(1, ...this.pages.map(pages => pages.length));
  }

  listenForSwipes() {
    /** @type {Touch | undefined} */
    let start;
    byId('slide').addEventListener('touchstart', ({ touches }) => {
      start = touches.length === 1 && (visualViewport?.scale ?? 1) <= 1 ? touches[0] : undefined;
    }, { passive: true });
    byId('slide').addEventListener('touchend', ({ changedTouches: [end] }) => {
      if (!start) return;
      const [across, down] = [end.clientX - start.clientX, end.clientY - start.clientY];
      if (Math.abs(across) > Math.max(SHORTEST_SWIPE, 2 * Math.abs(down))) this.move(across < 0 ? 1 : -1);
    });
  }

  /**
   * @param {number} index
   * @param {number} page Any past the last is the last.
   */
  show(index, page) {
    const { data } = this.model;
    this.index = Math.max(0, Math.min(index, data.slides.length - 1));
    const { scene } = this;
    const title = scene.title || scene.caption;
    const isEnd = scene.id === '0' || scene.id === 'result';
    const caption = scene.title && !isEnd ? scene.caption : '';
    const facts = [data.title, scene.name, whereabouts(scene), scene.note ? '' : scene.author, ...scene.tags];
    setAddress(`slide-${this.index + 1}`);
    document.title = `${title} · ${data.title}`;
    byId('slide-place').textContent = facts.filter(Boolean).join(' · ');
    byId('slide-title').textContent = title;
    byId('slide-note').textContent = scene.note;
    byId('slide-caption').textContent = [caption, scene.why].filter(Boolean).join('\n');
    byId('slide-panel').hidden = !scene.panel;
    byId('lens-title').textContent = scene.panel?.title ?? '';
    drawPicture(data, byId('slide-results'), scene.results ?? []);
    const width = Math.max(-2, ...(scene.values ?? []).map(shown => shown?.[0].length ?? 0));
    byId('slide-code').style.setProperty('--values', `${width + 2}ch`);
    drawPicture(data, byId('slide-source'), scene.source === null ? [] : [scene.source]);
    fill(byId('slide-summary'), scene.summary.map(([mark, text]) => element('div', `row ${mark}`, text.replace(/(?<=\d) /g, '\u00a0'))));
    this.layOut();
    byId('slide').scrollTop = 0;
    this.turnTo(Math.min(page, this.pageCount - 1));
  }

  layOut() {
    const { model, scene } = this;
    const [stage, all] = [byId('stage'), model.rows(scene)];
    const isFlowing = matchMedia(SMALL_SCREEN).matches;
    const named = new Set(scene.named.map(at => all[at]));
    const isChange = all.some(isNotable);
    const matters = (/** @type {Row} */ row) =>
      named.size ? named.has(row) : isChange ? isNotable(row) || Boolean(row.shown?.[1]) : model.mentions(row, scene.value);
    const rowsWith = (/** @type {number} */ context) => {
      if (named.size) return model.folded(all, matters, 0);
      return context === Infinity ? all : model.folded(all, matters, context);
    };
    byId('slide-code').hidden = false;
    byId('slide-summary').hidden = !isFlowing || all.filter(isNotable).length <= FEW_ROWS;
    this.root.classList.toggle('flowing', isFlowing);
    this.root.style.removeProperty('--words');
    this.pages = [];
    if (isFlowing) {
      stage.className = '';
      stage.style.removeProperty('font-size');
      this.list(rowsWith(all.length > FEW_ROWS ? 2 : Infinity));
      if (scene.panel) fitPicture(model.data, byId('slide-picture'), scene.panel);
      return;
    }
    // Long notes leave the IR at least half of the screen.
    for (let scale = 0.9; scale > 0.55 && stage.clientHeight < innerHeight / 2; scale -= 0.1) {
      this.root.style.setProperty('--words', String(scale));
    }
    const unit = Math.min(innerWidth / 16, innerHeight / 9) / 80;
    const [smallest, comfortable, largest] = [14, 17, 24].map(size => Math.max(13, size * unit));
    // Lines around the change give way first, then whole lines, and the size of the text last.
    for (const [context, least, wraps] of [[Infinity, comfortable, 0], [3, comfortable, 0], [3, comfortable, 0.25], [1, smallest, 0], [1, smallest, 1]]) {
      const rows = rowsWith(context);
      if (rows.length > MOST_ROWS) continue;
      this.list(rows);
      const sizes = Array.from({ length: 9 }, (_, step) => largest - ((largest - least) * step) / 8);
      const fitting = this.arrangements().map(it => ({ ...it, size: this.largestSize(it, sizes, wraps) }));
      const best = fitting.reduce((one, other) => (other.size > one.size ? other : one));
      if (best.size > 0) return this.arrange(best);
    }
    this.list(rowsWith(1));
    this.arrange({ isBeside: true, picture: scene.panel?.narrow ?? [], size: comfortable });
    const height = (/** @type {HTMLElement} */ box) => stage.getBoundingClientRect().bottom - box.getBoundingClientRect().top;
    // An old line stays with its new one, and a label with its block.
    const holdsNext = (/** @type {Row} */ row) => isOld(row) || model.words(row.line)[0]?.class === 'label';
    const [code, picture] = [byId('slide-code'), byId('slide-picture')];
    this.pages = [
      paginate(code, height(code), at => !holdsNext(this.rows[at - 1])),
      paginate(picture, height(picture), at => !picture.children[at - 1].textContent),
    ];
    // A large rewrite is summed up first, on a page with none of its lines.
    if (this.pages[0].length > 1 && scene.summary.length > 0 && !named.size) this.pages[0].unshift([]);
  }

  /** @param {Row[]} rows */
  list(rows) {
    const look = { hidden: this.hides, value: this.scene.value, sought: '' };
    this.rows = rows;
    fill(byId('slide-code'), rows.map(row => {
      const made = rowElement(this.model, row, look);
      colour(this.model, made, row, look);
      return made;
    }));
  }

  /** @returns {Arrangement[]} The better ones first. */
  arrangements() {
    const { panel } = this.scene;
    if (!panel) return [{ isBeside: false, picture: [], size: 0 }];
    return [
      { isBeside: false, picture: panel.wide, size: 0 },
      { isBeside: true, picture: panel.wide, size: 0 },
      { isBeside: true, picture: panel.narrow, size: 0 },
    ];
  }

  /** @param {Arrangement} arrangement */
  arrange({ isBeside, picture, size }) {
    byId('stage').className = isBeside ? 'beside' : '';
    byId('stage').style.fontSize = `${size}px`;
    drawPicture(this.model.data, byId('slide-picture'), picture);
  }

  /**
   * The first of `sizes` at which all is on the stage, or 0.
   * @param {Arrangement} arrangement
   * @param {number[]} sizes
   * @param {number} wraps The share of the lines that may wrap, besides the function's header.
   */
  largestSize(arrangement, sizes, wraps) {
    const [stage, code] = [byId('stage'), byId('slide-code')];
    const rows = /** @type {HTMLElement[]} */ ([...code.children]).filter((_, at) => at > 0 && !this.rows[at].label);
    this.arrange(arrangement);
    const fits = (/** @type {number} */ size) => {
      stage.style.fontSize = `${size}px`;
      const isInside = stage.scrollHeight <= stage.clientHeight && stage.scrollWidth <= stage.clientWidth;
      return isInside && rows.filter(row => row.offsetHeight > 2 * size).length <= wraps * rows.length;
    };
    return fits(sizes[sizes.length - 1]) ? (sizes.find(fits) ?? 0) : 0;
  }

  /** @param {number} page */
  turnTo(page) {
    this.page = page;
    for (const pages of this.pages) {
      const shown = Math.min(page, pages.length - 1);
      pages.forEach((rows, at) => rows.forEach(row => (row.hidden = at !== shown)));
    }
    const count = this.model.data.slides.length;
    const summaries = Number(this.pages[0]?.[0]?.length === 0);
    let part = this.pageCount > 1 ? `part ${page + 1 - summaries} of ${this.pageCount - summaries} · ` : '';
    if (summaries) {
      byId('slide-summary').hidden = page > 0;
      byId('slide-code').hidden = page === 0;
      if (page === 0) part = `summary, then ${this.pageCount - 1} parts · `;
    }
    byId('slide-count').textContent = `${part}slide ${this.index + 1} of ${count}`;
    byId('slide-back').setAttribute('aria-disabled', String(this.index === 0 && page === 0));
    byId('slide-next').setAttribute('aria-disabled', String(this.index === count - 1 && page === this.pageCount - 1));
  }

  /** @param {1 | -1} direction */
  move(direction) {
    const [page, index] = [this.page + direction, this.index + direction];
    if (page >= 0 && page < this.pageCount) this.turnTo(page);
    else if (this.model.data.slides[index]) this.show(index, direction > 0 ? 0 : Infinity);
  }

  /**
   * A clicker cannot scroll, so it goes through a slide that does before it leaves.
   * @param {1 | -1} direction
   */
  click(direction) {
    const slide = byId('slide');
    const rest = direction > 0 ? slide.scrollHeight - slide.clientHeight - slide.scrollTop : slide.scrollTop;
    if (rest > 1) slide.scrollTop += direction * 0.9 * slide.clientHeight;
    else this.move(direction);
  }

  toggleFullScreen() {
    const change = document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen?.();
    change?.catch(() => (byId('slide-count').textContent = 'The browser refused a full screen.'));
  }

  /**
   * These are the keys that clickers send.
   * @param {string} key
   * @returns {(() => void) | undefined}
   */
  actionFor(key) {
    const scrolls = this.root.classList.contains('flowing');
    switch (key) {
      case 'ArrowDown': return scrolls ? undefined : () => this.move(1);
      case 'ArrowUp': return scrolls ? undefined : () => this.move(-1);
      case 'ArrowRight': case 'PageDown': case ' ': case 'Enter': case 'n': return () => this.click(1);
      case 'ArrowLeft': case 'PageUp': case 'Shift ': case 'Backspace': case 'p': return () => this.click(-1);
      case 'Home': case 'g': return () => this.show(0, 0);
      case 'End': case 'G': return () => this.show(Infinity, 0);
      case 'f': return () => this.toggleFullScreen();
      default: return undefined;
    }
  }
}

/**
 * Shares the rows of `box` about evenly among pages of `height`.
 * @param {HTMLElement} box
 * @param {number} height
 * @param {(at: number) => boolean} isSeam Whether a page may well begin at a row.
 */
function paginate(box, height, isSeam) {
  const rows = /** @type {HTMLElement[]} */ ([...box.children]);
  const edges = rows.map(row => row.getBoundingClientRect());
  const pages = [];
  for (let start = 0; start < rows.length; ) {
    const used = (/** @type {number} */ end) => edges[end - 1].bottom - edges[start].top;
    const even = used(rows.length) / Math.ceil(used(rows.length) / height);
    let end = start + 1;
    while (end < rows.length && used(end + 1) <= height && !(used(end) >= even && isSeam(end))) end++;
    let seam = end;
    while (end < rows.length && seam > start && !isSeam(seam)) seam--;
    if (seam > (start + end) / 2) end = seam;
    pages.push(rows.slice(start, end));
    start = end;
  }
  return pages;
}
