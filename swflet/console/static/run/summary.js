// What a run is, how it ended, or why it has not.

import { h } from "../dom.js";
import { duration, words } from "../format.js";
import { payload } from "../parts/payload.js";
import { facts, time } from "../parts/widgets.js";
import { href, runHref } from "../routes.js";
import { attributesOf } from "./history.js";

const MAX_FINDINGS = 5;

export function overview(domain, { executionInfo: info, executionConfiguration }, history) {
  const { workflowId, runId } = info.execution;
  const { name, version } = info.workflowType;
  const [first, last] = [history.events[0], history.closing].map((event) => (event ? attributesOf(event) : {}));
  const otherRun = (id, label) => id && h("a", { href: runHref(domain, { workflowId, runId: id }) }, label);
  const search = (filter, label, selector = "a") =>
    h(selector, { href: href("executions", { domain, ...filter }) }, label);
  return facts([
    ["Type", search({ type: name, version }, `${name} (${version})`)],
    ["Started", time(info.startTimestamp)],
    ["Duration", info.closeTimestamp && duration(info.closeTimestamp - info.startTimestamp)],
    [
      "Task list",
      h(
        "a",
        { href: href("task-lists", { domain, name: executionConfiguration.taskList.name }) },
        executionConfiguration.taskList.name,
      ),
    ],
    ["Tags", info.tagList?.length ? info.tagList.map((tag) => search({ tag }, tag, "a.tag")) : null],
    ["Parent", info.parent && h("a", { href: runHref(domain, info.parent) }, info.parent.workflowId)],
    ["Continued from", otherRun(first.continuedExecutionRunId, "Previous run")],
    ["Continued as", otherRun(last.newExecutionRunId, "Next run")],
    ["Cancel", info.cancelRequested && "Requested"],
    ["Run id", [h("code", runId), " ", search({ id: workflowId }, "All runs")]],
  ]);
}

export function ending(event) {
  const { result, reason, cause, timeoutType, details } = attributesOf(event);
  const how = event.eventType.replace("WorkflowExecution", "");
  if (how === "Completed") return result && h("div.card.padded", payload("Result", result));
  if (how === "ContinuedAsNew") return null;
  const why = reason ?? cause ?? (timeoutType && "it ran past its execution timeout");
  return h(
    how === "Canceled" ? "div.notice" : "div.notice.bad",
    h("strong", words(how), why && `: ${why}`),
    payload("Details", details),
  );
}

export function diagnosis(findings) {
  if (!findings.length) return null;
  const isStuck = findings.some((finding) => finding.is_stuck);
  const lines = findings
    .toSorted((a, b) => b.is_stuck - a.is_stuck)
    .slice(0, MAX_FINDINGS)
    .map((finding) => h("p", finding.message));
  const more = findings.length - lines.length;
  return h(
    isStuck ? "div.notice.bad" : "div.notice",
    h("strong", isStuck ? "Stuck" : findings.some(({ kind }) => kind === "paused") ? "Paused" : "In progress"),
    lines,
    more > 0 && h("p.muted", `and ${more} more`),
  );
}
