// What can be done to a run.

import { allRows, api } from "../api.js";
import { h } from "../dom.js";
import { ask } from "../parts/dialog.js";
import { toast } from "../parts/notices.js";
import { field } from "../parts/widgets.js";
import { go, runHref } from "../routes.js";

const RESUMABLE = ["FAILED", "TIMED_OUT", "TERMINATED", "CANCELED"];

async function download(domain, execution, history) {
  const events = history.closing
    ? history.events
    : await allRows("GetWorkflowExecutionHistory", "events", { domain, execution });
  const address = URL.createObjectURL(new Blob([JSON.stringify({ events }, null, 1)], { type: "application/json" }));
  h("a", { href: address, download: `${execution.workflowId}.json` }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

export function runActions(domain, execution, status, history) {
  const tell = (name, done) => (values) => api(name, { domain, execution, ...values }).then(() => toast(done));
  const restart = (name) => async () => go(runHref(domain, await api(name, { domain, execution })));
  const action = (selector, label, explanation, { fields = () => [], ...options }) => {
    const onclick = () =>
      ask({
        title: `${label}: ${execution.workflowId}`,
        body: [h("p", explanation), fields()],
        verb: label,
        ...options,
      });
    return h(selector, { onclick }, label);
  };
  const save = h(
    "button",
    { onclick: () => download(domain, execution, history).catch((error) => toast(error.message)) },
    "Download history",
  );
  if (status !== "OPEN") {
    return [
      save,
      RESUMABLE.includes(status) &&
        action(
          "button",
          "Resume",
          "A new run goes on from before the setback. Steps that succeeded do not run again. It is refused if a step, such as a refund, began after the setback.",
          { act: restart("resume") },
        ),
      action(
        "button.primary",
        "Run again",
        "A new run starts with the same id, input and settings. Every step runs again.",
        { act: restart("run-again") },
      ),
    ];
  }
  return [
    save,
    action("button", "Signal", "The workflow receives it with its next decision.", {
      fields: () => [
        field("Signal name", "name", { required: true }),
        field("Input", "input", { rows: 4, placeholder: "JSON, or any text" }, "textarea"),
      ],
      act: tell("signal", "The signal was sent."),
    }),
    action("button", "Request cancel", "The workflow is asked to stop, and may clean up first.", {
      isDestructive: true,
      act: tell("cancel", "The workflow was asked to stop."),
    }),
    action("button.danger", "Terminate", "The run ends at once, with no clean-up. This cannot be undone.", {
      fields: () => field("Reason", "reason", { maxlength: 256 }),
      isDestructive: true,
      act: tell("terminate", "The run was terminated."),
    }),
  ];
}
