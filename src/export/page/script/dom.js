// Makes and finds elements. Text from the module only ever becomes text nodes.

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} id */
export function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} id What comes after the `#`.
 * @param {(Node | string)[]} children
 */
export function link(id, ...children) {
  const made = element('a', '', ...children);
  made.setAttribute('href', `#${id}`);
  return made;
}

/**
 * The site is not told where the reader comes from.
 * @param {string} address
 * @param {string} text
 */
export function linkAway(address, text) {
  const made = element('a', '', text);
  for (const [name, value] of Object.entries({ href: address, target: '_blank', rel: 'noreferrer' })) {
    made.setAttribute(name, value);
  }
  return made;
}

/**
 * Takes any number of children, which a spread does not.
 * @param {Element} parent
 * @param {Node[]} children
 */
export function fill(parent, children) {
  const all = document.createDocumentFragment();
  for (const child of children) all.append(child);
  parent.replaceChildren(all);
}

/**
 * As `fill`, but the children that stay are not touched.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function update(parent, children) {
  const kept = new Set(children);
  let next = parent.firstElementChild;
  for (const child of [...children, null]) {
    while (next && next !== child && !kept.has(next)) {
      const gone = next;
      next = next.nextElementSibling;
      gone.remove();
    }
    if (child === next) next = next?.nextElementSibling ?? null;
    else if (child) parent.insertBefore(child, next);
  }
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * Names a place in the address, without a new entry in the history.
 * @param {string} id
 */
export function setAddress(id) {
  try {
    history.replaceState(null, '', `#${id}`);
  } catch {
    // A browser refuses this in a sandboxed frame, or when a held key repeats it too often.
  }
}
