// The history as a list, and single events in full.

import { h } from "../dom.js";
import { duration, words } from "../format.js";
import { payload } from "../parts/payload.js";
import { virtualList } from "../parts/virtual-list.js";
import { facts, time } from "../parts/widgets.js";
import { runHref } from "../routes.js";
import { attributesOf } from "./history.js";
import { subjectOf } from "./spans.js";

const isContinuation = (attributes) => "continuedExecutionRunId" in attributes || "newExecutionRunId" in attributes;
const PAYLOADS = ["input", "result", "details", "control", "executionContext"];
const isTrouble = (event) => /(Failed|TimedOut|Terminated)$/.test(event.eventType);

export function eventList(history, onSelect) {
  const drawRow = (event) => [
    h("span.figure.muted", event.eventId),
    h("span.figure.muted", duration(event.eventTimestamp - history.events[0].eventTimestamp)),
    h("span.state", { "data-status": isTrouble(event) && "FAILED" }, event.eventType),
    h("span.what", subjectOf(attributesOf(event))),
  ];
  const list = virtualList({ label: "Events", drawRow, onSelect: (event) => onSelect([event]) });
  const columns = h(
    "div.row.columns",
    h("span.figure", "Id"),
    h("span.figure", "After"),
    h("span", "Event"),
    h("span", "About"),
  );

  function update({ text, onlyProblems }) {
    const mentions = (value) => typeof value === "string" && value.toLowerCase().includes(text);
    const matches = (event, a) => [event.eventType, subjectOf(a), ...Object.values(a)].some(mentions);
    list.show(
      history.events.filter(
        (event) => (!onlyProblems || isTrouble(event)) && (!text || matches(event, attributesOf(event))),
      ),
    );
  }
  return { element: h("div.events", columns, list.element), update };
}

function shown(domain, value) {
  if (value.runId) return h("a", { href: runHref(domain, value) }, value.workflowId);
  if (Array.isArray(value)) return value.join(", ");
  return value.name ? [value.name, value.version].join(" ") : value;
}

export function eventDetails(domain, event) {
  const attributes = attributesOf(event);
  const plain = Object.entries(attributes).filter(([name]) => !PAYLOADS.includes(name));
  return h(
    "article",
    h("h3", event.eventType, h("span.muted", ` #${event.eventId}`)),
    PAYLOADS.map((name) => payload(words(name), attributes[name], name === "input" && isContinuation(attributes))),
    facts([["Time", time(event.eventTimestamp)], ...plain.map(([name, value]) => [words(name), shown(domain, value)])]),
  );
}
