import { fill, h } from "../dom.js";

const ROW_HEIGHT = 30;
const MAX_VISIBLE = 18;
const SPARE_ROWS = 8;

/** A list box that draws only the rows in view, so that its cost does not grow with the history. */
export function virtualList({ label, drawRow, onSelect }) {
  let items = [];
  let selected;
  const rows = h("div.rows");
  const element = h(
    "div.virtual",
    { role: "listbox", tabindex: 0, "aria-label": label, onscroll: draw, onkeydown },
    rows,
  );
  element.style.maxHeight = `${MAX_VISIBLE * ROW_HEIGHT}px`;

  function option(item, index) {
    const attributes = {
      id: `${label}-${index}`,
      role: "option",
      "aria-selected": String(item === selected),
      "aria-posinset": index + 1,
      "aria-setsize": items.length,
      style: { top: `${index * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` },
      onpointerdown: () => select(item), // a live redraw may replace the row before a click ends
    };
    return h("div.row", attributes, drawRow(item));
  }

  function draw() {
    rows.style.height = `${items.length * ROW_HEIGHT}px`;
    const first = Math.max(0, Math.floor(element.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const inView = items.slice(first, first + MAX_VISIBLE + 2 * SPARE_ROWS);
    fill(
      rows,
      inView.map((item, offset) => option(item, first + offset)),
    );
    element.setAttribute("aria-activedescendant", rows.querySelector("[aria-selected=true]")?.id ?? "");
  }

  function select(item) {
    selected = item;
    const top = items.indexOf(item) * ROW_HEIGHT;
    element.scrollTop = Math.min(top, Math.max(element.scrollTop, top + ROW_HEIGHT - element.clientHeight));
    draw();
    onSelect(item);
  }

  function onkeydown(event) {
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: MAX_VISIBLE,
      PageUp: -MAX_VISIBLE,
      End: Infinity,
      Home: -Infinity,
    };
    if (!steps[event.key] || !items.length) return;
    event.preventDefault();
    select(items[Math.max(0, Math.min(items.length - 1, items.indexOf(selected) + steps[event.key]))]);
  }

  function show(newItems) {
    items = newItems;
    draw();
    if (!items.length) fill(rows, h("p.muted.nothing", "Nothing to show."));
  }

  return { element, show, select };
}
