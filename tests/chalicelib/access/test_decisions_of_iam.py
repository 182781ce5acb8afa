import pytest
from botocore.session import get_session
from botocore.validate import validate_parameters

from tests.chalicelib.access.conftest import ACCOUNT, ROLE
from tests.support.rig import decision


def test_iam_is_asked_about_the_role_itself_in_its_own_terms(deployment, keys):
    arn = f"arn:aws:swf:us-east-1:{ACCOUNT}:/domain/domain"
    deployment.send(deployment.signed(keys, "TagResource", {"resourceArn": arn, "tags": [{"key": "team"}]}))
    (request,) = deployment.simulations
    model = get_session().get_service_model("iam").operation_model("SimulatePrincipalPolicy")
    validate_parameters(request, model.input_shape)
    assert (request["PolicySourceArn"], request["ActionNames"], request["ResourceArns"]) == (
        ROLE,
        ["swf:TagResource"],
        [arn],
    )
    assert {"ContextKeyName": "aws:TagKeys", "ContextKeyValues": ("team",), "ContextKeyType": "stringList"} in request[
        "ContextEntries"
    ]


def test_a_decision_is_kept_for_a_minute_and_no_longer(deployment, keys):
    deployment.send(deployment.signed(keys))
    deployment.answers["swf:DescribeDomain"] = {"EvalDecision": "implicitDeny"}
    deployment.time += 59
    assert deployment.send(deployment.signed(keys))
    deployment.time += 1
    assert deployment.refusal(deployment.send, deployment.signed(keys)).code == "AccessDeniedException"
    assert len(deployment.simulations) == 2


@pytest.mark.parametrize(
    "limit",
    [
        {"OrganizationsDecisionDetail": {"AllowedByOrganizations": False}},
        {"PermissionsBoundaryDecisionDetail": {"AllowedByPermissionsBoundary": False}},
        {"ResourceSpecificResults": [{"EvalResourceDecision": "explicitDeny"}]},
    ],
)
def test_any_part_of_the_answer_can_deny(deployment, keys, limit):
    deployment.answers["swf:DescribeDomain"] = {"EvalDecision": "allowed"} | limit
    assert deployment.refusal(deployment.send, deployment.signed(keys)).code == "AccessDeniedException"


@pytest.mark.parametrize("failure", ["Throttling", "ServiceFailure", "PolicyEvaluation", None])
@pytest.mark.parametrize("action", ["RespondDecisionTaskCompleted", "CompleteWorkflowExecution"])
def test_when_iam_cannot_answer_the_call_fails_and_can_be_repeated(deployment, keys, action, failure):
    open_api = deployment.rig.function()
    execution = open_api.start()
    deployment.rig.settle()
    decisions = [decision("RecordMarker", markerName="m"), decision("CompleteWorkflowExecution")]
    members = {"taskToken": open_api.poll("Decision")["taskToken"], "decisions": decisions}
    event = deployment.signed(keys, "RespondDecisionTaskCompleted", members)
    deployment.answers[f"swf:{action}"] = failure
    fault = deployment.refusal(deployment.send, event)
    assert (fault.status, fault.code) == (503, "ServiceUnavailable")
    assert open_api.event_types(execution)[-1] == "DecisionTaskStarted"
    deployment.answers.clear()
    deployment.send(event)
    assert open_api.event_types(execution)[3:] == [
        "DecisionTaskCompleted",
        "MarkerRecorded",
        "WorkflowExecutionCompleted",
    ]
