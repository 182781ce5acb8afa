// One run, kept up to date while it is open.

import { api, swf } from "../api.js";
import { fillIfChanged, h } from "../dom.js";
import { now, statusOf } from "../format.js";
import { problem } from "../parts/notices.js";
import { payload } from "../parts/payload.js";
import { badge, heading } from "../parts/widgets.js";
import { runActions } from "../run/actions.js";
import { explorer } from "../run/explorer.js";
import { attributesOf, History } from "../run/history.js";
import { diagnosis, ending, overview } from "../run/summary.js";
import { effectChooser, picturesToChooseFor } from "../run/walkthrough.js";

const [SHORTEST_PAUSE, LONGEST_PAUSE] = [0.5, 3];
const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

export async function runPage({ parameters, domain, service, signal }) {
  const execution = { workflowId: parameters.id, runId: parameters.run };
  const describe = () => swf("DescribeWorkflowExecution", { domain, execution }, signal);
  let description = await describe();
  let findings = [];
  const history = new History(domain, execution, signal);
  const steps = explorer(domain, history, parameters);
  const [top, about, errors, state, input] = [
    h("div"),
    h("div.card.padded"),
    h("div"),
    h("div", { "aria-live": "polite" }),
    h("div"),
  ];

  function draw() {
    if (signal.aborted) return;
    const { closing, events } = history;
    const status = statusOf(description.executionInfo);
    const pictures = domain === service.walkthrough ? picturesToChooseFor(history) : [];
    fillIfChanged(top, status, () =>
      heading([execution.workflowId, " ", badge(status)], null, runActions(domain, execution, status, history)),
    );
    fillIfChanged(about, [description.executionInfo, !events[0], !closing], () =>
      overview(domain, description, history),
    );
    if (closing) fillIfChanged(state, "closed", () => ending(closing));
    else if (pictures.length) fillIfChanged(state, "choosing", () => effectChooser(domain, execution, pictures));
    else fillIfChanged(state, findings, () => diagnosis(findings));
    const given = events[0] && attributesOf(events[0]).input;
    const isCarried = Boolean(given) && "continuedExecutionRunId" in attributesOf(events[0]);
    fillIfChanged(input, !given, () => given && h("div.card.padded", payload("Input", given, isCarried)));
    steps.update();
  }

  let diagnoseAt = 0;
  async function diagnose(hasChanged) {
    // It may read the whole history, so the longer that is, the less often it is done.
    const pages = Math.floor(history.events.length / 1000);
    if (history.closing || (now() < diagnoseAt && (pages || !hasChanged))) return;
    diagnoseAt = now() + 5 * (1 + pages);
    findings = await api("diagnose", { domain, execution }, signal);
    draw();
  }

  /** Of what the page takes from the description, only these change. */
  function isOutOfDate() {
    const { closeStatus, cancelRequested } = description.executionInfo;
    const asksToCancel = (event) => event.eventType === "WorkflowExecutionCancelRequested";
    return !closeStatus && (history.closing || (!cancelRequested && history.events.some(asksToCancel)));
  }

  let isLoaded = false;
  async function refresh() {
    const hasChanged = isLoaded ? await history.catchUp() : await history.load(draw).then(() => (isLoaded = true));
    if (isOutOfDate()) description = await describe();
    draw();
    await diagnose(hasChanged);
    return hasChanged;
  }

  async function follow() {
    let pause = SHORTEST_PAUSE;
    while (!signal.aborted && !(history.closing && description.executionInfo.closeStatus)) {
      try {
        const hasChanged = !(document.hidden && isLoaded) && (await refresh());
        pause = hasChanged ? SHORTEST_PAUSE : Math.min(pause * 1.2, LONGEST_PAUSE);
        fillIfChanged(errors, "", () => null);
      } catch (error) {
        fillIfChanged(errors, error.message, () => problem(error, h("p.muted", "Trying again…")));
        pause = LONGEST_PAUSE;
      }
      await sleep(pause);
    }
  }

  draw();
  follow();
  return [top, about, errors, state, steps.element, input];
}
