import type { Html } from "../report/html/markup.js";

/** An element that the page is known to have. */
export function find<Found extends Element = HTMLElement>(selector: string, root: ParentNode = document): Found {
  const element = root.querySelector<Found>(selector);
  if (!element) throw new Error(`The page has no ${selector}`);
  return element;
}

export function fill(element: Element, content: Html): void {
  element.innerHTML = content.source;
}

export function pageData<Data>(): Data {
  return JSON.parse(find("#data").textContent);
}

/** A table that is wider than the screen says so, since a phone shows no scroll bar. */
export function markOverflows(): void {
  const boxes = [...document.querySelectorAll(".scrolls")];
  const isWider = boxes.map((box) => box.scrollWidth > box.clientWidth + 1);
  for (const [index, box] of boxes.entries()) box.classList.toggle("overflows", isWider[index]);
}
