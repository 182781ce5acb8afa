"""The console as people use it, in Chromium."""

import json
import re
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from swflet.demo.conversion import FUNCTION_OPTION
from swflet.emulator_process import running_emulator
from tests.swflet.console.service import TYPE, Domain, decision

pytestmark = pytest.mark.toolchain


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def act(page, name, /, **fields):
    """Opens an action's dialog, fills it in and confirms it."""
    press(page, name)
    dialog = page.get_by_role("dialog")
    for field, value in fields.items():
        dialog.locator(f"[name={field}]").fill(value)
    dialog.locator(".actions button").last.click()
    expect(dialog).to_have_count(0)


def status(page):
    return page.locator("h1 .badge")


def test_a_new_user_goes_from_an_empty_emulator_through_the_walkthrough(page):
    with running_emulator("--in-memory", *FUNCTION_OPTION) as endpoint:
        page.goto(f"{endpoint}/console")
        expect(page.get_by_text("No domains in us-east-1 yet")).to_be_visible()
        press(page, "Run the walkthrough")
        expect(page.get_by_label("Drawn so far").get_by_role("img")).to_have_count(3)
        press(page, "Sepia")

        expect(status(page)).to_have_text("Completed")
        expect(page.get_by_label("Result").get_by_role("img")).to_have_count(7)
        expect(page.get_by_alt_text("sunset-sepia")).to_have_js_property("naturalWidth", 240)
        kinds = [*["activity"] * 3, "signal", *["activity"] * 3, "timer", "child", "lambda"]
        expect(page.get_by_role("option").locator(".kind")).to_have_text(kinds)

        page.get_by_role("option").filter(has_text="make_contact_sheet").click()
        page.get_by_role("complementary").get_by_role("link").first.click()
        expect(page.get_by_role("option").locator(".what")).to_have_text(["activitytile"])
        page.locator("dt:text-is('Parent') + dd a").click()
        expect(page.get_by_alt_text("sunset-sepia")).to_be_visible()


def test_a_failure_among_a_thousand_is_found_understood_and_run_again(page, domain):
    failed = domain.failed_run("the-bad-one", input='{"order": 12345678901234567890}', tagList=["eu"])
    domain.start_many(999)

    page.goto(f"{domain.endpoint}/console")
    page.get_by_role("link", name=domain.name).click()
    expect(page.get_by_role("link", name="All 1,000")).to_be_visible()
    expect(page.locator("tbody tr")).to_have_count(50)
    first_page = page.locator("tbody .name").all_inner_texts()
    page.get_by_role("link", name="Next page").click()
    expect(page.get_by_role("link", name="First page")).to_be_visible()
    assert len({*first_page, *page.locator("tbody .name").all_inner_texts()}) == 100

    page.get_by_role("link", name="Failed 1").click()
    page.reload()  # the address holds the search
    page.get_by_role("link", name="the-bad-one").click()
    expect(page.get_by_text("Failed: CardDeclined")).to_be_visible()
    expect(page.locator(".notice pre")).to_contain_text('File "billing.py", line 41')
    expect(page.get_by_label("Input")).to_contain_text("12345678901234567890")

    act(page, "Run again")
    expect(status(page)).to_have_text("Open")
    task = domain.swf.poll_for_decision_task(domain=domain.name, taskList={"name": "orders"})
    started = [
        events[0]["workflowExecutionStartedEventAttributes"] for events in (task["events"], domain.events(failed))
    ]
    assert started[0] == started[1]
    done = decision("CompleteWorkflowExecution", result='"paid"')
    domain.swf.respond_decision_task_completed(taskToken=task["taskToken"], decisions=[done])
    expect(page.get_by_label("Result")).to_contain_text("paid")


def operations_asked(page):
    """Grows with each of the page's calls."""
    asked = []

    def note(request):
        if "/api/" in request.url:
            asked.append(request.post_data_json.get("operation") or request.url.rpartition("/")[2])

    page.on("request", note)
    return asked


def test_many_runs_are_counted_only_on_request_and_not_again_for_each_page(page, domain):
    domain.failed_run("the-bad-one")
    domain.start_many(1_002)
    asked = operations_asked(page)

    page.goto(domain.link("executions"))
    expect(page.locator(".outcomes strong")).to_have_text(["1,001+", "1,000+", "0", "1", *["0"] * 4])
    press(page, "Count all")
    expect(page.get_by_role("link", name="All 1,003")).to_be_visible()
    page.get_by_role("link", name="Next page").click()
    expect(page.get_by_role("link", name="First page")).to_be_visible()
    page.get_by_role("link", name="Failed 1").click()
    expect(page.locator("tbody .name")).to_have_text(["the-bad-one"])
    expect(page.get_by_role("link", name="Open 1,002")).to_be_visible()
    assert asked.count("counts") == 2

    domain.failed_run("another")
    press(page, "Refresh")
    expect(page.get_by_role("link", name="Failed 2")).to_be_visible()


def test_deprecated_types_come_a_page_at_a_time(page, domain):
    for version in range(101):
        domain.swf.register_workflow_type(domain=domain.name, name="old", version=str(version))
        domain.swf.deprecate_workflow_type(domain=domain.name, workflowType={"name": "old", "version": str(version)})

    page.goto(domain.link("types"))
    expect(page.locator("tbody tr")).to_have_count(2 + 100)
    press(page, "More deprecated types")
    expect(page.locator("tbody tr")).to_have_count(2 + 101)
    expect(page.get_by_role("button", name="More deprecated types")).to_have_count(0)


def test_an_open_run_is_described_again_only_when_that_would_show(page, domain):
    execution, asked = domain.start("watched"), operations_asked(page)
    page.goto(domain.run_link(execution))
    expect(page.locator(".total")).to_have_text("2 events")
    domain.signal(execution, "nudge")
    expect(page.locator(".total")).to_have_text("3 events")
    assert asked.count("DescribeWorkflowExecution") == 1

    domain.swf.request_cancel_workflow_execution(domain=domain.name, **execution)
    expect(page.locator("dt:text-is('Cancel') + dd")).to_have_text("Requested")


def test_filters_combine_and_a_bad_time_is_explained(page, domain):
    domain.failed_run("wanted", tagList=["eu"])
    domain.failed_run("other", tagList=["us"])
    domain.start("open", tagList=["eu"])

    page.goto(domain.link("executions", status="FAILED", tag="eu", type="order", since="2h"))
    expect(page.locator("tbody .name")).to_have_text(["wanted"])
    page.get_by_label("Started after").fill("yesterdayish")
    press(page, "Search")
    expect(page.get_by_role("alert")).to_contain_text("is not a time")


def test_the_stuck_view_and_the_task_lists_show_a_list_that_nobody_polls(page):
    with running_emulator("--in-memory") as endpoint:
        domain = Domain(endpoint, "shop")
        execution = domain.start("unpaid")
        domain.decide(domain.schedule_charge())
        urlopen(Request(f"{endpoint}/_swflet/clock", b'{"advance": 3600}')).close()
        domain.signal(execution, "nudge")  # its time tells the console how late it is

        page.goto(domain.link("stuck"))
        expect(page.locator("tbody tr")).to_contain_text([re.compile(r"unpaidStuck.*polled the list 'billing'")])
        page.get_by_role("link", name="Task lists").click()
        expect(page.locator("tbody tr")).to_have_text(["billingActivities1", "ordersDecisions1"])


def test_a_run_is_set_up_started_signalled_cancelled_terminated_and_resumed(page, console_link):
    page.goto(console_link)
    act(page, "Register a domain", name="by-hand")
    assert "secret" not in page.url
    page.get_by_role("link", name="Types").click()
    act(page, "New workflow type", name="manual")
    act(page, "Start", workflowId="first", input="hello")
    act(page, "Signal", name="approve", input="true")
    act(page, "Request cancel")
    act(page, "Terminate", reason="a mistake")
    expect(page.get_by_text("Terminated: a mistake")).to_be_visible()

    with page.expect_download() as download:
        press(page, "Download history")
    kinds = [event["eventType"] for event in json.loads(download.value.path().read_text())["events"]]
    assert [kind.removeprefix("WorkflowExecution") for kind in kinds] == [
        "Started",
        "DecisionTaskScheduled",
        "Signaled",
        "CancelRequested",
        "Terminated",
    ]
    act(page, "Resume")
    expect(status(page)).to_have_text("Open")

    page.get_by_role("link", name="Types").click()
    press(page, "Settings")
    expect(page.get_by_role("dialog")).to_contain_text("86400")
    press(page, "Close")
    act(page, "Deprecate")
    expect(page.locator("tbody .badge")).to_have_text("Deprecated")


def test_continued_runs_link_to_each_other(page, domain):
    first = domain.start("loop")
    domain.decide(decision("ContinueAsNewWorkflowExecution"))

    page.goto(domain.run_link(first))
    page.get_by_role("link", name="Next run").click()
    page.get_by_role("link", name="Previous run").click()
    expect(status(page)).to_have_text("Continued as new")


def test_names_and_payloads_stay_text(page, endpoint):
    markup = "<img src=x onerror=alert(1)>&#?%\"'"
    domain = Domain(endpoint, markup)
    execution = domain.start(markup, input=f"<script>alert(1)</script>{markup}", tagList=[markup])
    domain.signal(execution, markup, input=json.dumps({"message": markup, "trace": markup}))

    page.goto(domain.link("executions", tag=markup))
    page.locator("tbody .name").click()
    expect(page.locator("h1")).to_contain_text(markup)
    expect(page.get_by_label("Input")).to_contain_text("<script>alert(1)</script>")
    page.get_by_role("option").filter(has_text=markup).click()
    expect(page.locator(".details .message")).to_have_text(markup)
    expect(page.locator("main img, main script")).to_have_count(0)


def test_the_keyboard_is_enough(page, domain):
    domain.start("wanted")
    domain.start("other")
    page.goto(domain.link("executions"))
    expect(page.locator("tbody tr")).to_have_count(2)

    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(30):
            if target.evaluate("element => element === document.activeElement"):
                break
            page.keyboard.press("Tab")
        expect(target).to_be_focused()

    page.keyboard.type("/wanted\n")
    expect(page.locator("tbody tr")).to_have_count(1)
    tab_to(page.get_by_role("link", name="wanted"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("option")).to_have_count(1)
    tab_to(page.get_by_role("button", name="Terminate"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Back")).to_be_focused()
    page.keyboard.press("Escape")
    tab_to(page.get_by_role("listbox"))
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("complementary")).to_contain_text("DecisionTaskScheduled")
    expect(status(page)).to_have_text("Open")


def test_a_full_history_is_drawn_in_part_and_fetched_once(page, domain):
    execution = domain.long_run("long")
    page.goto(domain.run_link(execution))
    expect(page.locator(".total")).to_have_text("24,976 events")
    page.get_by_role("listbox").press("End")
    expect(page.get_by_role("option", selected=True)).to_contain_text("step-24-994")
    assert page.get_by_role("option").count() < 50

    sent = []
    page.on("request", lambda request: sent.append((request.post_data_json or {}).get("request", {})))
    domain.signal(execution, "late")
    expect(page.locator(".total")).to_have_text("24,978 events")
    assert [request for request in sent if "nextPageToken" in request or request.get("maximumPageSize", 0) > 20] == []

    press(page, "Events")
    page.get_by_label("Filter").fill("step-12-345")
    expect(page.get_by_role("option")).to_contain_text(["MarkerRecorded"])


def test_another_region_and_the_other_theme_can_be_chosen(page, endpoint):
    Domain(endpoint, "far-away", "eu-west-1")
    page.goto(f"{endpoint}/console")
    act(page, "us-east-1", region="eu-west-1")
    expect(page.locator("tbody .name")).to_have_text(["far-away"])

    press(page, "Switch between light and dark")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_errors_say_what_to_do(page, domain, console_link):
    page.goto(domain.run_link({"workflowId": "gone", "runId": "gone"}))
    expect(page.get_by_role("alert")).to_contain_text("retention period")

    domain.start("taken")
    page.goto(domain.link("executions"))
    press(page, "Start a workflow")
    expect(page.get_by_role("dialog").locator("[name=type]")).to_contain_text(TYPE["name"])
    page.get_by_role("dialog").get_by_label("Workflow id").fill("taken")
    press(page, "Start")
    expect(page.get_by_role("dialog")).to_contain_text("That id is in use")

    page.goto(console_link.partition("#")[0])
    expect(page.get_by_role("alert")).to_contain_text("Open the link")
