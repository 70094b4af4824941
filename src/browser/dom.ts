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
