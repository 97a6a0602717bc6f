export const $ = (selector) => document.querySelector(`#app ${selector}`);
export const app = document.querySelector("#app");
export const byTouch = matchMedia("(pointer: coarse)");
export const percent = (share) => `${(100 * share).toFixed(2)}%`;

/** An element. A string among its children is text, never markup. */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

/** Draws only the items that changed, so that focus stays and a screen reader says just the news. */
export function fill(parent, items, draw) {
  items.forEach((item, index) => {
    const key = JSON.stringify(item);
    const old = parent.children[index];
    if (old?.key === key) return;
    const element = Object.assign(draw(item), { key });
    if (old) old.replaceWith(element);
    else parent.append(element);
  });
  while (parent.children.length > items.length) parent.lastChild.remove();
}

/** On a phone, the keyboard would cover the photo. */
export function focusMessage() {
  $(byTouch.matches ? "#chat" : "#message").focus({ preventScroll: true });
}
