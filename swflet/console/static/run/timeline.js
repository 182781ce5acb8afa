import { fill, h } from "../dom.js";
import { duration, now, words } from "../format.js";
import { virtualList } from "../parts/virtual-list.js";
import { timeScale } from "./scale.js";

const TROUBLES = new Set(["FAILED", "TIMED_OUT", "TERMINATED"]);
const MAX_MARKED_PAUSES = 30;

const between = (left, right) => ({ left: `${left}%`, width: `${right - left}%` });

export function timeline(history, onSelect) {
  let scale;
  let end;
  const axis = h("div.track.axis");

  function drawRow({ kind, label, asked, started, ended, isInstant, status }) {
    const last = ended ?? end;
    const state = ended === undefined && history.closing ? "ABANDONED" : status;
    const bar = (name, from, to) => h(`span.${name}`, { style: between(scale.position(from), scale.position(to)) });
    const bars = isInstant
      ? bar("instant", asked, asked)
      : [bar("waiting", asked, started ?? last), started && bar("running", started, last)];
    return [
      h("span.what", { title: label }, h("span.kind", kind), label),
      h("span.track", { "data-status": state }, bars),
      h("span.figure.muted", !isInstant && duration((started ?? last) - asked)),
      h("span.figure", started && duration(last - started)),
      h("span.state", { "data-status": state }, (!isInstant || TROUBLES.has(state)) && words(state)),
    ];
  }

  const list = virtualList({ label: "Timeline", drawRow, onSelect: (span) => onSelect(span.events) });
  const columns = h(
    "div.row.columns",
    h("span", "Step"),
    axis,
    h("span.figure", "Waited"),
    h("span.figure", "Ran"),
    h("span", "State"),
  );

  function update({ text, onlyProblems, decisions, toScale }) {
    const times = history.events.map((event) => event.eventTimestamp);
    end = history.closing ? times.at(-1) : Math.max(now(), times.at(-1));
    scale = timeScale([...times, end], !toScale);
    fill(
      axis,
      scale.shortened
        .slice(0, MAX_MARKED_PAUSES)
        .map((pause) => h("span.pause", { style: between(...pause), title: "A shortened pause" })),
      [0, 25, 50, 75, 100].map((left) =>
        h("span.tick", { style: { left: `${left}%`, translate: `-${left}%` } }, duration(scale.elapsedAt(left))),
      ),
    );
    // A decision that is pending or went wrong explains a run, so it always shows.
    const isRoutine = (span) => span.kind === "decision" && span.status === "COMPLETED";
    const matches = (span) => !text || `${span.kind} ${span.label}`.toLowerCase().includes(text);
    list.show(
      history.spans.all.filter(
        (span) => (decisions || !isRoutine(span)) && (!onlyProblems || TROUBLES.has(span.status)) && matches(span),
      ),
    );
  }

  const key = (name, label) => h("span", h(`i.${name}`), label);
  const legend = h(
    "div.legend",
    key("waiting", "Waiting"),
    key("running", "Running"),
    key("pause", "Pause shortened on the axis"),
  );
  return { element: h("div.timeline", columns, list.element, legend), update };
}
