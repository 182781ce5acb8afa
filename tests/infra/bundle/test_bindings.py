import json

from chalicelib.engine.run import Domain
from chalicelib.store.registry import domain_key
from swflet.bindings import Bindings
from tests.infra.bundle.stand_in.functions import OWN_KEY_ID
from tests.support.decisions import complete, schedule, start_child
from tests.support.iam import REGION, allow, document, unique


def answering(stack, name, operation, **request):
    stack.user_functions.replies[name] = json.dumps({"operation": operation, "request": request}).encode()
    return name


def bind(stack, swf, task_list, function):
    policy = document(allow("swf:*"))
    stack.account.iam.put_role_policy(RoleName="invoker", PolicyName="swf", PolicyDocument=policy)
    Bindings(stack.endpoint, swf.domain, stack.caller.session).bind(task_list, function, stack.lambda_role)


def test_a_bound_decider_is_invoked_once_and_under_its_role(stack, swf):
    run = swf.start()
    # A domain that was once found full counts its executions at the next start, which the role must allow.
    pk, sk = domain_key(Domain(REGION, swf.domain))
    stack.clients["dynamodb"].update_item(
        TableName=stack.template.output("TableName"),
        Key={"pk": {"S": pk}, "sk": {"S": sk}},
        UpdateExpression="SET found_full_at = :then",
        ExpressionAttributeValues={":then": {"N": "1"}},
    )
    decisions = [start_child(childPolicy="ABANDON"), complete()]
    name = answering(stack, unique("decider"), "RespondDecisionTaskCompleted", decisions=decisions)
    bind(stack, swf, "deciders", name)
    run.wait_for("WorkflowExecutionCompleted")
    stack.settle()
    assert stack.user_functions.attempts[name] == 1
    assert stack.user_functions.signers[name] != OWN_KEY_ID


def test_an_activity_waits_while_another_runner_has_the_slot_and_a_backlog_then_drains(stack, swf):
    slot = {"pk": {"S": "activities#0"}, "sk": {"S": "slot"}}
    table = {"TableName": stack.template.output("TableName")}
    held = {"format": {"N": "1"}, "holder": {"S": "another"}, "free_at": {"N": str(10**17)}}
    stack.clients["dynamodb"].put_item(**table, Item=slot | held)
    run = swf.start().decide(schedule("a"), schedule("b"))
    name = answering(stack, unique("worker"), "RespondActivityTaskCompleted")
    bind(stack, swf, "workers", name)
    stack.settle()
    assert stack.user_functions.attempts[name] == 0
    stack.clients["dynamodb"].delete_item(**table, Key=slot)
    run.wait_for("ActivityTaskCompleted", 2)
    stack.settle()
    assert stack.user_functions.attempts[name] == 2
