// Shows the label of a chart's point under the pointer. On a chart that has the focus, the arrow keys go through its points,
// and Enter follows a point's link.
const POINT = '[aria-roledescription="datum"]';
const MOVES: Record<string, number> = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
const MARGIN = 8;

const pointAt = ({ target }: Event): Element | undefined =>
  (target instanceof Element && target.closest(POINT)) || undefined;

export function showTooltips(): void {
  const tip = document.body.appendChild(document.createElement("div"));
  Object.assign(tip, { id: "tooltip", role: "status", hidden: true });
  let current: Element | undefined;
  let hovered: Element | undefined;

  const show = (point?: Element): void => {
    current?.classList.remove("pointed");
    current = point;
    tip.hidden = !point;
    if (!point) return;
    point.classList.add("pointed");
    tip.textContent = point.getAttribute("aria-label")?.replaceAll(" · ", "\n") ?? "";
    tip.style.left = "0";
    const { left, width, top } = point.getBoundingClientRect();
    const rightmost = document.documentElement.clientWidth - tip.offsetWidth - MARGIN;
    tip.style.left = `${scrollX + Math.max(MARGIN, Math.min(rightmost, left + (width - tip.offsetWidth) / 2))}px`;
    tip.style.top = `${scrollY + Math.max(MARGIN, top - tip.offsetHeight - MARGIN)}px`;
  };

  // Not `pointerover`, which also fires when the page scrolls under a resting pointer, and would take the keyboard's point.
  document.addEventListener("pointermove", (event) => {
    const point = pointAt(event);
    if (point !== hovered && (point || current === hovered)) show(point);
    hovered = point;
  });
  // A touch screen has no hovering, so a tap shows the label.
  document.addEventListener("pointerdown", (event) => show(pointAt(event)));
  document.addEventListener("focusout", ({ relatedTarget }) => {
    if (!(relatedTarget instanceof Element && current && relatedTarget.contains(current))) show();
  });
  document.addEventListener("keydown", (event) => {
    const move = MOVES[event.key];
    if (event.key === "Escape") show();
    if (event.key === "Enter" && event.target instanceof Element && event.target.matches("figure")) {
      current?.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
    }
    if (!move || !(event.target instanceof Element) || !event.target.matches("figure")) return;
    event.preventDefault();
    const points = [...event.target.querySelectorAll(POINT)].filter((point) => point.getClientRects().length > 0);
    const at = current ? points.indexOf(current) : -1;
    show(points.at(at < 0 ? Math.min(0, move) : (at + move) % points.length));
  });
}
