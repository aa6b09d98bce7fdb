// Starts the page, and sends the address and the keys to the slides or the explorer.

import { byId } from './dom.js';
import { Explorer } from './explorer.js';
import { Model, unpack } from './model.js';
import { Slides } from './slides.js';

/** @param {Data} data */
function start(data) {
  const model = new Model(data);
  const [explorer, slides] = [new Explorer(model), new Slides(model)];
  const help = /** @type {HTMLDialogElement} */ (byId('help'));
  const isTour = data.slides.length > 0;

  const follow = () => {
    const id = location.hash.slice(1);
    const isSlide = isTour && (id === '' || id.startsWith('slide-'));
    const isSwitch = (isSlide ? slides : explorer).root.hidden;
    slides.root.hidden = byId('slide-keys').hidden = !isSlide;
    explorer.root.hidden = byId('step-keys').hidden = byId('step-help').hidden = isSlide;
    const index = (Number.parseInt(id.slice('slide-'.length)) || 1) - 1;
    if (isSlide) slides.show(index, index === slides.index ? slides.page : 0);
    else explorer.open(id);
    if (isSwitch && !isSlide) explorer.code.takeKeys();
  };
  const toSlides = () => location.assign(`#slide-${slides.index + 1}`);
  const explore = () => {
    const { scene } = slides;
    const names = scene.parts.map(part => model.nameOf(part));
    explorer.begin(names.length === 1 ? names[0] : '', scene.value);
    location.assign(`#${scene.id}`);
  };

  /** @param {KeyboardEvent} event */
  const actionFor = ({ key, target, shiftKey, ctrlKey, metaKey, altKey }) => {
    const isIn = (/** @type {string} */ selector) => target instanceof Element && target.closest(selector);
    if (help.open || isIn('input[type=search], select')) return undefined;
    if (key === 'a' && (ctrlKey || metaKey) && !explorer.root.hidden) {
      return () => getSelection()?.selectAllChildren(explorer.code.box);
    }
    // Some keyboards type a bracket with Alt, or with AltGr, which is Control and Alt.
    if ((ctrlKey || metaKey || altKey) && !(altKey && '[]'.includes(key))) return undefined;
    if (shiftKey && key.startsWith('Arrow')) return undefined;
    if ((key === ' ' || key === 'Enter') && isIn('button, a, summary, input')) return undefined;
    if (key.startsWith('Arrow') && isIn('#picture')) return undefined;
    if (key === '?') return () => help.showModal();
    if (key === 'P' && isTour) return slides.root.hidden ? toSlides : explore;
    return (slides.root.hidden ? explorer : slides).actionFor(shiftKey && key === ' ' ? 'Shift ' : key);
  };
  addEventListener('keydown', event => {
    const action = event.defaultPrevented ? undefined : actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
  addEventListener('hashchange', follow);
  // After a click on a button of the slides, the space bar must still turn them.
  byId('slide-bar').onclick = ({ target, detail }) => detail > 0 && target instanceof HTMLElement && target.blur();
  byId('open-help').onclick = byId('slide-help').onclick = () => help.showModal();
  byId('close-help').onclick = () => help.close();
  byId('to-slides').onclick = toSlides;
  byId('explore').onclick = explore;
  byId('to-slides').hidden = byId('tour-keys').hidden = !isTour;
  byId('about').textContent = data.about;
  follow();
}

// The plain diffs come back if this browser cannot run the page.
document.documentElement.classList.add('scripted');
addEventListener('DOMContentLoaded', async () => {
  try {
    start(await unpack(byId('data').textContent ?? ''));
    byId('plain').remove();
  } catch (error) {
    byId('explorer').hidden = byId('slides').hidden = true;
    document.documentElement.classList.remove('scripted');
    throw error;
  }
});
