import { api, swf } from "../api.js";
import { h } from "../dom.js";
import { number } from "../format.js";
import { empty } from "../parts/notices.js";
import { field, formValues, heading, later, row, table } from "../parts/widgets.js";
import { go, href, reload } from "../routes.js";

async function lookUp(domain, name, signal) {
  const count = async (kind) => {
    const answer = await swf(`CountPending${kind}Tasks`, { domain, taskList: { name } }, signal);
    return { name, kind: kind.toLowerCase(), backlog: answer.count, truncated: answer.truncated };
  };
  return Promise.all([count("Decision"), count("Activity")]);
}

async function results(domain, name, signal) {
  const lists = name ? await lookUp(domain, name, signal) : await api("task-lists", { domain }, signal);
  if (!lists.length)
    return empty("No task list is in use", "A list appears once a type or an open execution names it.");
  const longest = Math.max(1, ...lists.map((list) => list.backlog));
  const listRow = ({ name, kind, backlog, truncated, paused }) =>
    row(
      [h("span.name", name), paused && h("strong", " (paused)")],
      kind === "decision" ? "Decisions" : "Activities",
      h(backlog ? "strong" : "span.muted", number(backlog), truncated && "+"),
      h("div.gauge", h("span", { style: { width: `${(100 * backlog) / longest}%` } })),
    );
  return table(
    ["Task list", "Kind", "Waiting tasks", ""],
    lists.toSorted((a, b) => b.backlog - a.backlog).map(listRow),
  );
}

export function taskListsPage({ parameters: { name }, domain, signal }) {
  function onsubmit(event) {
    event.preventDefault();
    go(href("task-lists", { domain, ...formValues(event.target) }));
  }
  const search = h(
    "form.actions",
    { role: "search", onsubmit },
    field("Look up another list", "name", { type: "search", value: name }),
    h("button", "Look up"),
  );
  return [
    heading(
      "Task lists",
      "The lists that types and open executions name. A backlog that grows needs more workers.",
      search,
      h("button", { onclick: reload }, "Refresh"),
    ),
    later(results(domain, name, signal)),
  ];
}
