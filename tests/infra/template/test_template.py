"""The template that `swflet package` writes."""

import json
import re
from collections import defaultdict

import pytest
from botocore.session import Session
from cfnlint.api import lint

from chalicelib.aws import host
from chalicelib.aws.functions import _OWN_FUNCTION, OWN_FUNCTIONS
from chalicelib.aws.parking import POLL_SECONDS
from chalicelib.store.models import table_schema
from infra.template.functions import FUNCTION_MEMORY_MB

FUNCTIONS = [name.capitalize() for name in OWN_FUNCTIONS]


@pytest.fixture(scope="module")
def text(built_package):
    return built_package.template.read_text()


@pytest.fixture(scope="module")
def template(text):
    return json.loads(text)


@pytest.fixture(scope="module")
def properties(template):
    return {name: resource["Properties"] for name, resource in template["Resources"].items()}


@pytest.fixture(scope="module")
def of_type(template):
    found = defaultdict(list)
    for resource in template["Resources"].values():
        found[resource["Type"].removeprefix("AWS::")].append(resource["Properties"])
    return found


@pytest.fixture(scope="module")
def mappings(of_type):
    return {mapping["FunctionName"]["Ref"]: mapping for mapping in of_type["Lambda::EventSourceMapping"]}


@pytest.fixture(scope="module")
def statements(properties):
    return {name: properties[f"{name}Role"]["Policies"][0]["PolicyDocument"]["Statement"] for name in FUNCTIONS}


def arn_of(name):
    return {"Fn::GetAtt": [name, "Arn"]}


def test_cfn_lint_finds_nothing(text):
    # These two only say that the builder's Python is old, which depends on today's date.
    ageing_runtime = {"W2531", "E2531"}

    assert [str(match) for match in lint(text) if match.rule.id not in ageing_runtime] == []


def test_it_is_plain_cloudformation_for_any_stage_and_region(text, template):
    assert "Transform" not in template
    assert re.findall(r"AWS::Serverless|placeholder|us-east-1|arn:aws:", text) == []


def test_it_can_be_sent_inline(template):
    assert len(json.dumps(template, separators=(",", ":"))) <= 51_200


def test_only_the_stage_and_the_code_must_be_given(template):
    defaults = {name: parameter.get("Default") for name, parameter in template["Parameters"].items()}

    assert defaults == {
        **dict.fromkeys(["Stage", "CodeBucket", "CodeKey"]),
        **dict.fromkeys(["AllowedPrincipals", "AlarmEmail", "ExistingTable", "ExistingStreamArn"], ""),
        "RequestsPerSecond": 25,
        "TaskListLanes": 1,
        "StreamParallelism": 1,
        "ParkedPolls": 3,
        "RunnerConcurrency": 2,
        "TimersConcurrency": 2,
        "Metrics": "false",
        "Events": "true",
        "MaxDomains": 100,
        "MaxTypes": 10_000,
        "MaxOpenExecutions": 100_000,
        "LogRetentionDays": 30,
    }


def test_the_outputs(template):
    queues = {f"{name}QueueUrl" for name in ("Timer", "Job", "Failed")}

    assert set(template["Outputs"]) == {"Endpoint", "TableName", "SigningSecretArn", "RunnerRoleArn", *queues}


@pytest.mark.parametrize("name", OWN_FUNCTIONS)
def test_each_function_has_its_own_role_and_log_group_and_reserves_nothing(properties, name):
    logical_id = name.capitalize()
    function = properties[logical_id]

    assert function["Handler"] == f"app.{name}"
    assert function["Code"] == {"S3Bucket": {"Ref": "CodeBucket"}, "S3Key": {"Ref": "CodeKey"}}
    assert function["Role"] == arn_of(f"{logical_id}Role")
    assert function["MemorySize"] == FUNCTION_MEMORY_MB[name]
    assert function["Timeout"] <= 900
    assert function["LoggingConfig"]["LogGroup"] == {"Ref": f"{logical_id}Logs"}
    assert properties[f"{logical_id}Logs"]["RetentionInDays"] == {"Ref": "LogRetentionDays"}
    assert "ReservedConcurrentExecutions" not in function


@pytest.mark.parametrize("stage", ["a", "my-stage-2", "a" * 20])
def test_the_runner_refuses_every_function_of_the_stack(template, of_type, stage):
    names = [function["FunctionName"]["Fn::Sub"].replace("${Stage}", stage) for function in of_type["Lambda::Function"]]

    assert re.fullmatch(template["Parameters"]["Stage"]["AllowedPattern"], stage)
    assert len(names) == len(OWN_FUNCTIONS)
    assert all(_OWN_FUNCTION.fullmatch(name) for name in names)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_environment_is_exactly_what_the_host_reads(properties, name):
    read = set()

    class Environment(dict):
        def __missing__(self, key):
            read.add(key)
            return "true" if key in ("SWFLET_METRICS", "SWFLET_EVENTS") else "1"

    host.platform(Environment(AWS_REGION="us-east-1"), Session(), host.SystemClock())

    assert set(properties[name]["Environment"]["Variables"]) == read


def test_the_front_door_is_one_throttled_route(template, properties, of_type):
    (route,), (stage,) = of_type["ApiGatewayV2::Route"], of_type["ApiGatewayV2::Stage"]
    (integration,) = of_type["ApiGatewayV2::Integration"]
    host_name = properties["Api"]["Environment"]["Variables"]["SWFLET_HOST"]["Fn::Sub"]

    assert (route["RouteKey"], stage["StageName"], stage["AutoDeploy"]) == ("POST /", "$default", True)
    assert stage["DefaultRouteSettings"]["ThrottlingRateLimit"] == {"Ref": "RequestsPerSecond"}
    assert stage["DefaultRouteSettings"]["ThrottlingBurstLimit"] == {"Ref": "RequestsPerSecond"}
    assert (integration["IntegrationUri"], integration["PayloadFormatVersion"]) == (arn_of("Api"), "2.0")
    assert POLL_SECONDS < properties["Api"]["Timeout"] < integration["TimeoutInMillis"] / 1000
    assert template["Outputs"]["Endpoint"]["Value"] == {"Fn::Sub": f"https://{host_name}"}


def test_only_the_stacks_own_api_and_schedule_may_invoke(of_type):
    sources = {grant["FunctionName"]["Ref"]: json.dumps(grant["SourceArn"]) for grant in of_type["Lambda::Permission"]}

    assert set(sources) == {"Api", "Sweeper"}
    assert ":${HttpApi}/" in sources["Api"]
    assert "SweeperEvent" in sources["Sweeper"]
    assert [rule["ScheduleExpression"] for rule in of_type["Events::Rule"]] == ["rate(1 minute)"]


def test_the_table_is_the_stores_and_outlives_the_stack(template):
    table = template["Resources"]["Table"]

    assert table["Properties"] == table_schema() | {
        "TableName": {"Fn::Sub": "swflet-${Stage}"},
        "StreamSpecification": {"StreamViewType": "KEYS_ONLY"},
        "PointInTimeRecoverySpecification": {"PointInTimeRecoveryEnabled": True},
        "TimeToLiveSpecification": {"AttributeName": "delete_at", "Enabled": True},
        "DeletionProtectionEnabled": True,
    }
    assert (table["DeletionPolicy"], table["UpdateReplacePolicy"]) == ("Retain", "Retain")
    assert [name for name, resource in template["Resources"].items() if "DeletionPolicy" in resource] == ["Table"]


def test_an_existing_table_takes_the_place_of_the_stacks_own(template, properties, mappings):
    condition = template["Resources"]["Table"]["Condition"]
    name = {"Fn::If": [condition, {"Ref": "Table"}, {"Ref": "ExistingTable"}]}
    stream = {"Fn::If": [condition, {"Fn::GetAtt": ["Table", "StreamArn"]}, {"Ref": "ExistingStreamArn"}]}

    assert template["Outputs"]["TableName"]["Value"] == name
    assert all(properties[function]["Environment"]["Variables"]["SWFLET_TABLE"] == name for function in FUNCTIONS)
    assert mappings["Scheduler"]["EventSourceArn"] == stream


def test_the_stream_misses_nothing_and_hands_failures_to_the_timers(mappings):
    mapping = mappings["Scheduler"]
    (only_filter,) = mapping["FilterCriteria"]["Filters"]

    assert mapping["StartingPosition"] == "TRIM_HORIZON"
    assert json.loads(only_filter["Pattern"]) == {
        "eventName": ["INSERT"],
        "dynamodb": {"Keys": {"pk": {"S": [{"prefix": "log#"}]}}},
    }
    assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
    assert mapping["BisectBatchOnFunctionError"] is True
    assert 0 < mapping["MaximumRetryAttempts"] < 10
    assert mapping["DestinationConfig"] == {"OnFailure": {"Destination": arn_of("TimerQueue")}}


@pytest.mark.parametrize(("function", "queue"), [("Timers", "TimerQueue"), ("Runner", "JobQueue")])
def test_a_message_is_retried_for_hours_but_within_the_streams_day(properties, mappings, function, queue):
    mapping, hidden, redrive = mappings[function], *map(properties[queue].get, ["VisibilityTimeout", "RedrivePolicy"])

    assert mapping["EventSourceArn"] == arn_of(queue)
    assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
    assert mapping["ScalingConfig"] == {"MaximumConcurrency": {"Ref": f"{function}Concurrency"}}
    assert hidden > properties[function]["Timeout"]
    assert redrive["deadLetterTargetArn"] == arn_of("FailedQueue")
    assert 3 <= hidden * redrive["maxReceiveCount"] / 3_600 <= 12


def test_queues_are_encrypted_and_keep_messages_for_two_weeks(of_type):
    settings = [(queue["SqsManagedSseEnabled"], queue["MessageRetentionPeriod"]) for queue in of_type["SQS::Queue"]]

    assert settings == [(True, 14 * 86_400)] * 3


def test_only_the_timers_may_wake_themselves_without_end(properties):
    assert [name for name in FUNCTIONS if properties[name].get("RecursiveLoop") == "Allow"] == ["Timers", "Runner"]


def test_the_secrets_value_is_nowhere_in_the_stack(text, properties):
    assert set(properties["SigningSecret"]) == {"Description", "GenerateSecretString"}
    assert "{{resolve:" not in text


def test_no_grant_is_for_any_action_or_any_resource(properties, statements):
    for function in FUNCTIONS:
        assert set(properties[f"{function}Role"]) == {"AssumeRolePolicyDocument", "Policies"}
        for statement in statements[function]:
            assert "*" not in "".join(statement["Action"])
            assert "*" not in statement["Resource"]


@pytest.mark.parametrize(
    ("service", "holders"),
    [
        ("iam", {"Api", "Runner"}),
        ("secretsmanager", {"Api"}),
        ("events", {"Scheduler", "Timers"}),
        ("sts", set()),
        ("lambda", set()),
    ],
)
def test_who_may_use_a_service(statements, service, holders):
    def uses_it(function):
        return any(action.startswith(f"{service}:") for grant in statements[function] for action in grant["Action"])

    assert set(filter(uses_it, FUNCTIONS)) == holders


def test_every_index_can_be_queried_by_some_function(statements):
    queries = [grant for grants in statements.values() for grant in grants if "dynamodb:Query" in grant["Action"]]

    granted = set(re.findall(r"/index/([\w-]+)", json.dumps(queries)))

    assert granted == {index["IndexName"] for index in table_schema()["GlobalSecondaryIndexes"]}


def test_there_are_four_alarms_and_they_reach_the_owner(template, of_type):
    alarms = of_type["CloudWatch::Alarm"]

    assert sorted(alarm["MetricName"] for alarm in alarms) == [
        "ApproximateNumberOfMessagesVisible",
        "Errors",
        "IteratorAge",
        "LoggedErrors",
    ]
    assert all(alarm["AlarmActions"] == [{"Ref": "AlarmTopic"}] for alarm in alarms)
    charged = [each for each in template["Resources"].values() if each["Type"].endswith(("Alarm", "MetricFilter"))]
    assert {each["Condition"] for each in charged} == {"SendsAlarms"}
