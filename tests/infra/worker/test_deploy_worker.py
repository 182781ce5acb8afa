import ast
import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from emulator.iam.evaluation import Decision, evaluate
from infra.worker import package as worker_package
from tests.infra.moto_account import BUCKET, USER
from tests.infra.swflet_command import run_swflet
from tests.support.driver import Driver
from tests.support.endpoints import swf_client
from tests.support.iam import domain_arn

FUNCTION, STACK = "swflet-prod-greetings-worker", "worker-swflet-prod-greetings"
DEPLOY = ("deploy-worker", "greetings", "--domain", "post", "--yes")
FILES = {
    "greetings.py": """
import swflet
from app import MARK
from chalicelib import COMMA
from infra.spacing import SPACE
from phrases import GREETING

print("Loading greetings")


@swflet.activity(task_list="pens")
def write(name: str) -> str:
    import cachetools

    return f"{GREETING}{COMMA}{SPACE}{name}{MARK}"


@swflet.workflow
async def greet(name: str) -> str:
    return await write(name)
""",
    "phrases/__init__.py": 'GREETING = "Hello"\n',
    # These three have the names of swflet's own modules.
    "app.py": 'MARK = "!"\n',
    "chalicelib/__init__.py": 'COMMA = ","\n',
    "infra/__init__.py": "",
    "infra/spacing.py": 'SPACE = " "\n',
    "phrases/.env": "SECRET=1\n",
    "unrelated.py": "",
    "requirements.txt": "swflet>=0.1\n-r more.txt\n",
    "more.txt": "cachetools\n",
}
# With -I and -S, nothing but the standard library and the zip can be imported. Each part of the library must load.
RUNTIME = """
import contextlib, importlib, json, pkgutil, sys
sys.path.insert(0, ".")
with contextlib.redirect_stdout(sys.stderr):
    from swflet_worker import handler
import swflet
for name in swflet.__all__:
    getattr(swflet, name)
for package in ("access", "flow", "swf"):
    for module in pkgutil.walk_packages([f"swflet/{package}"], f"swflet.{package}."):
        importlib.import_module(module.name)
for line in sys.stdin:
    print(json.dumps(handler(json.loads(line), None)), flush=True)
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (path := tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def stage(account, project):
    account.deploy_untried()
    return account


@pytest.fixture
def bare_stage(account, project):
    """A stack with only what `deploy-worker` reads. Another process can use it, since moto computes its outputs."""
    parameters = {"CodeBucket": BUCKET, "LogRetentionDays": "30"}
    outputs = {"Endpoint": account.endpoint, "RunnerRoleArn": "arn:aws:iam::123456789012:role/runner"}
    template = {
        "Parameters": {name: {"Type": "String", "Default": value} for name, value in parameters.items()},
        "Resources": {"Queue": {"Type": "AWS::SQS::Queue", "Properties": {}}},
        "Outputs": {name: {"Value": value} for name, value in outputs.items()},
    }
    account.client("cloudformation").create_stack(StackName="swflet-bare", TemplateBody=json.dumps(template))
    return account


@pytest.fixture
def without_wheels(monkeypatch):
    monkeypatch.setattr(worker_package.bundle, "install_dependencies", lambda _, folder, __: folder.mkdir())
    monkeypatch.setattr(worker_package.bundle, "precompile", lambda folder: None)


def role_of(stage):
    return stage.client("lambda").get_function(FunctionName=FUNCTION)["Configuration"]["Role"]


def test_the_deployed_zip_runs_a_workflow_whatever_the_users_modules_are_called(bare_stage, tmp_path):
    stage = bare_stage
    deployed = run_swflet(*DEPLOY, "--stage", "bare", "--no-listing", "--architecture", "x86_64")
    assert deployed.returncode == 0, deployed.stderr
    assert "pens (activity tasks) -> swflet-bare-greetings-worker" in deployed.stdout
    stage.client("s3").download_file(
        BUCKET, stage.parameters("worker-swflet-bare-greetings")["CodeKey"], tmp_path / "worker.zip"
    )
    names = zipfile.ZipFile(tmp_path / "worker.zip").namelist()
    unwanted = ("moto/", "chalice/", "swflet/cli/", "swflet/_project/", "unrelated", "phrases/.env")
    assert [name for name in names if name.startswith(unwanted)] == []
    shutil.unpack_archive(tmp_path / "worker.zip", tmp_path / "task")
    for task_list in ("default", "pens"):  # moto runs no function, so the test hands it the tasks
        assert run_swflet("unbind", "--domain", "post", "--task-list", task_list).returncode == 0
    swf = Driver(swf_client(stage.endpoint), "post")
    run = swf.start(workflowType={"name": "greet", "version": "1"}, input='"Ada"')
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-I", "-S", "-c", RUNTIME], cwd=tmp_path / "task", **pipes) as function:
        for kind, task_list in (("decision", "default"), ("activity", "pens"), ("decision", "default")):
            task = getattr(swf, f"take_{kind}")(task_list)
            event = {f"{kind}Task": task, "domain": "post", "taskList": task_list, "endpoint": stage.endpoint}
            print(json.dumps(event, default=lambda moment: moment.timestamp()), file=function.stdin, flush=True)
            answer = json.loads(function.stdout.readline())
            getattr(swf.client, f"respond_{kind}_task_completed")(**answer["request"])
    assert dict(run.events())["WorkflowExecutionCompleted"]["result"] == '"Hello, Ada!"'


@pytest.mark.parametrize(
    ("text", "status", "complaint"),
    [
        (None, 2, "Error: No module named 'orders'."),
        ("", 2, "Error: There is no workflow or activity to serve."),
        ("import absent", 1, 'orders.py", line 1'),
        ("raise SystemExit(7)", 7, ""),
    ],
)
def test_a_module_that_cannot_be_served_stops_it_before_any_call(project, text, status, complaint):
    if text is not None:
        (project / "orders.py").write_text(text)

    result = run_swflet("deploy-worker", "orders", AWS_PROFILE="fails-any-call")

    assert (result.returncode, result.stdout) == (status, "")
    assert complaint in result.stderr
    assert "fails-any-call" not in result.stderr


@pytest.mark.usefixtures("without_wheels")
def test_the_role_is_narrow_trusts_the_runner_and_is_listed_once(stage):
    output = stage.run(*DEPLOY, "--payloads", "s3://big/values")
    role = role_of(stage)
    assert output.endswith(
        f"default (decision tasks) -> {FUNCTION} as {role}\npens (activity tasks) -> {FUNCTION} as {role}\n"
    )
    assert stage.parameters()["AllowedPrincipals"] == f"{USER}worker,{role}"
    iam, name = stage.client("iam"), role.rpartition("/")[2]
    trusted = [
        each["Principal"] for each in iam.get_role(RoleName=name)["Role"]["AssumeRolePolicyDocument"]["Statement"]
    ]
    assert trusted == [
        {"Service": "lambda.amazonaws.com"},
        {"AWS": "arn:aws:iam::123456789012:role/swflet-prod-runner"},
    ]
    # moto keeps a stack's inline policy as Python's repr.
    policy = ast.literal_eval(iam.get_role_policy(RoleName=name, PolicyName="worker")["PolicyDocument"])

    def allows(action, resource=None, task_list="default"):
        context = {"swf:taskList.name": task_list}
        return evaluate([policy], action, resource or domain_arn("post"), context) == Decision.ALLOWED

    assert allows("swf:PollForDecisionTask")
    assert allows("swf:PollForActivityTask", task_list="pens")
    assert allows("s3:GetObject", "arn:aws:s3:::big/values/1")
    assert not allows("swf:PollForActivityTask")
    assert not allows("swf:PollForDecisionTask", domain_arn("other"))
    assert not allows("swf:BindTaskList")
    assert not allows("s3:GetObject", "arn:aws:s3:::big/other")

    earlier = stage.parameters(STACK)["CodeKey"]
    stage.run(*DEPLOY, "--payloads", "s3://big/values", "--include", "unrelated.py")
    assert stage.parameters(STACK)["CodeKey"] != earlier
    assert stage.parameters()["AllowedPrincipals"] == f"{USER}worker,{role}"
    assert "serves the domain post" in stage.run(*DEPLOY, "--domain", "other", status=1)
    assert "letters and digits" in stage.run(*DEPLOY, "--name", "my-worker", status=1)


@pytest.mark.usefixtures("without_wheels")
def test_the_template_passes_cfn_lint_and_listing_can_be_declined(stage):
    from cfnlint.api import lint

    stage.run(*DEPLOY, "--no-listing", "--env", "MODE=quick", "--policy", "arn:aws:iam::aws:policy/ReadOnlyAccess")
    assert stage.parameters()["AllowedPrincipals"] == f"{USER}worker"
    assert lint(stage.requests("CreateChangeSet")[-1]["TemplateBody"]) == []
