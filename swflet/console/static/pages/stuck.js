import { api } from "../api.js";
import { h } from "../dom.js";
import { counted, duration, now, typedTime } from "../format.js";
import { empty } from "../parts/notices.js";
import { badge, choice, heading, later, row, table } from "../parts/widgets.js";
import { go, href, reload, runHref } from "../routes.js";

const AGES = [
  ["", "Any time"],
  ["1m", "A minute"],
  ["1h", "An hour"],
  ["1d", "A day"],
  ["7d", "A week"],
];
const MAX_REASONS = 3;

const isStuck = ({ findings }) => findings.some((finding) => finding.is_stuck);

function runRow(domain, run) {
  const { info, findings } = run;
  const reasons = [...new Set(findings.toSorted((a, b) => b.is_stuck - a.is_stuck).map((finding) => finding.message))];
  const more = reasons.length - MAX_REASONS;
  return row(
    h("a.name", { href: runHref(domain, info.execution) }, info.execution.workflowId),
    badge(isStuck(run) ? "STUCK" : "WAITING"),
    info.workflowType.name,
    h("span.figure", duration(now() - info.startTimestamp)),
    [reasons.slice(0, MAX_REASONS).map((reason) => h("div", reason)), more > 0 && h("div.muted", `and ${more} more`)],
  );
}

async function results({ domain, age, cursor, at = now() }, signal) {
  const { runs, next } = await api("stuck", { domain, until: typedTime(age, at), cursor }, signal);
  if (!runs.length && !next)
    return empty("Nothing is stuck", age ? "No execution has been open that long." : "No execution is open.");
  const rows = runs.toSorted((a, b) => isStuck(b) - isStuck(a)).map((run) => runRow(domain, run));
  return [
    h(
      "p.muted",
      `${runs.filter(isStuck).length} stuck among ${counted(runs.length, "open execution")}${next || cursor ? " on this page" : ""}.`,
    ),
    table(["Workflow id", "State", "Type", "Open for", "Why"], rows),
    next &&
      h("div.actions.pager", h("a.button", { href: href("stuck", { domain, age, cursor: next, at }) }, "Next page")),
  ];
}

export function stuckPage({ parameters, domain, signal }) {
  const onchange = ({ target }) => go(href("stuck", { domain, age: target.value }));
  const controls = [
    choice("Open for at least", "age", AGES, parameters.age, { onchange }),
    h("button", { onclick: reload }, "Refresh"),
  ];
  return [
    heading("Stuck and long-running", "The oldest open executions, and what each is waiting for.", controls),
    later(results(parameters, signal), "Reading histories…"),
  ];
}
