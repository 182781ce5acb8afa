"""`swflet domain`, `type` and `tasks`."""


def test_a_domains_life(site):
    name = f"{site.domain}-new"
    site.run("domain", "register", name, "--retention-days", "7", "--description", "For the shop")
    assert "7 days" in site.run("domain", "describe", name).stdout
    assert "For the shop" in site.run("domain", "list").stdout
    site.run("domain", "register", name, status=4)
    assert "--yes" in site.run("domain", "deprecate", name, status=2).stderr
    site.run("domain", "deprecate", name, "--yes")
    assert name in [info["name"] for info in site.json("domain", "list", "--deprecated")]
    site.run("domain", "undeprecate", name)
    assert site.json("domain", "describe", name)["domainInfo"]["status"] == "REGISTERED"


def test_a_types_life(site):
    site.run("type", "register", "activity", "ship", "--timeout", "1h30m", "--heartbeat-timeout", "20")
    defaults = site.json("type", "describe", "activity", "ship")["configuration"]
    assert (defaults["defaultTaskStartToCloseTimeout"], defaults["defaultTaskHeartbeatTimeout"]) == ("5400", "20")
    site.run("type", "deprecate", "activity", "ship", "--yes")
    assert "DEPRECATED" in site.run("type", "describe", "activity", "ship").stdout
    assert "ship" not in site.run("type", "list").stdout
    site.run("type", "undeprecate", "activity", "ship")
    assert [info["activityType"]["name"] for info in site.json("type", "list", "activity")] == ["pack", "ship"]
    refused = site.run("type", "register", "activity", "x", "--child-policy", "abandon", status=2)
    assert "only for workflow types" in refused.stderr


def test_a_version_is_never_guessed(site):
    site.run("type", "register", "workflow", "order", "--version", "2")
    assert "--version" in site.run("workflow", "start", "order", status=2).stderr
    site.run("workflow", "start", "order", "--version", "2")
    assert [info["workflowType"]["version"] for info in site.json("workflow", "list")] == ["2"]


def test_task_lists_are_found_from_types_and_open_runs(site):
    site.start("waiting")
    site.start("busy")
    packing = {"activityType": {"name": "pack", "version": "1"}, "taskList": {"name": "gpu"}}
    site.decide("busy", *(("ScheduleActivityTask", packing | {"activityId": name}) for name in "ab"))
    found = {(each["name"], each["kind"]): each["backlog"] for each in site.json("tasks", "--sample=10")}
    idle = {(name, "decision"): 0 for name in ("order", "refund", "busy")} | {("pack", "activity"): 0}
    assert found == idle | {("waiting", "decision"): 1, ("gpu", "activity"): 2}
    assert site.run("tasks", "gpu").stdout.splitlines()[1].split() == ["gpu", "activity", "2"]
