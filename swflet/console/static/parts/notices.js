// Empty states, errors and confirmations.

import { h } from "../dom.js";

const EXPLANATIONS = new Map([
  ["AccessDeniedException", ["You are not allowed to do that", "`swflet policy` prints the IAM policy for each role."]],
  [
    "UnknownResourceFault",
    ["Not found", "Check the name. A closed execution is removed after its domain's retention period."],
  ],
  ["Unreachable", ["SWF cannot be reached", "Check that the endpoint is right and that it is running."]],
  ["ConsoleStopped", ["The console has stopped", "Start `swflet serve` or `swflet console` again."]],
  ["ThrottlingException", ["SWF is throttling calls", "Wait a moment and try again."]],
  ["OutcomeUnknown", ["SWF did not answer", "It may have done what you asked. Look before you repeat it."]],
  ["WorkflowExecutionAlreadyStartedFault", ["That id is in use", "Only one run of a workflow id can be open."]],
  ["DomainAlreadyExistsFault", ["That domain exists already", "Choose another name."]],
  ["TypeAlreadyExistsFault", ["That type exists already", "Choose another name or version."]],
  ["DefaultUndefinedFault", ["The type has no default for a setting", "Give it under “More settings”."]],
  ["UnknownOperationException", ["This endpoint cannot do that"]],
  ["Locked", ["The console is locked"]],
]);

const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));

export function problem(error, ...extras) {
  const [title, advice] = EXPLANATIONS.get(error.code) ?? [error.code ?? "Something went wrong"];
  const lines = [error.message, advice].filter(Boolean).map((line) => h("p", withCode(line)));
  return h("div.notice.bad", { role: "alert" }, h("strong", title), lines, extras);
}

export const empty = (title, ...advice) =>
  h(
    "div.card.empty",
    h("h2", title),
    advice.map((line) => h("p", line)),
  );

export function toast(message) {
  const element = h("div.toast", message);
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), 4000);
}
