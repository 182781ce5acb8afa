"""Answers iam:SimulatePrincipalPolicy."""

from collections.abc import Callable, Mapping, Sequence
from ipaddress import ip_address
from itertools import product

from moto.iam.exceptions import InvalidInput

from chalicelib.protocol import Json
from emulator.iam import principals, values
from emulator.iam.errors import PolicyEvaluationError
from emulator.iam.evaluation import Decision, evaluate
from emulator.iam.query_protocol import IAM_NAMESPACE, Form, Reply, error_reply, member_names, result_reply, string_list
from emulator.iam.users import IamWithUserBoundaries

_PARAMETERS = {"Action", "Version", "PolicySourceArn", "ActionNames", "ResourceArns", "ContextEntries"}
_KEY_TYPES: dict[str, Callable[[str], object]] = {
    "string": str,
    "numeric": values.number,
    "boolean": values.boolean,
    "ip": ip_address,
    "binary": values.binary,
    "date": values.epoch_seconds,
}


class SimulatingIam(IamWithUserBoundaries):
    """moto's IAM handlers, with the policy simulator added."""

    def simulate_principal_policy(self) -> Reply:
        # From the raw form, because moto's parser drops the names that its model lacks.
        form = {name: texts[0] for name, texts in self.querystring.items()}
        if unsupported := sorted({name.partition(".")[0] for name in form} - _PARAMETERS):
            raise InvalidInput(f"The emulator's simulator does not support {', '.join(unsupported)}.")
        arn, actions = form.get("PolicySourceArn"), string_list(form, "ActionNames")
        if not arn or not actions:
            raise InvalidInput("PolicySourceArn and ActionNames are required.")
        resources, given = string_list(form, "ResourceArns") or ["*"], _context(form)
        principal = principals.find_principal(self.backend, arn)
        context: dict[str, str | Sequence[str]] = {**principals.implied_context(principal), **given}
        try:
            policies = principals.identity_policies(self.backend, principal)
            boundary = principals.boundary_policy(self.backend, principal)
            results = [_result(policies, boundary, *question, context) for question in product(actions, resources)]
        except PolicyEvaluationError as error:
            message = f"Cannot evaluate the policies of {arn}. {error}"
            return error_reply(IAM_NAMESPACE, 500, "PolicyEvaluation", message)
        page = {"EvaluationResults": {"member": results}, "IsTruncated": False}
        return result_reply(IAM_NAMESPACE, "SimulatePrincipalPolicy", page)


def _result(
    policies: list[str], boundary: str | None, action: str, resource: str, context: Mapping[str, str | Sequence[str]]
) -> Json:
    decision = evaluate(policies, action, resource, context, boundary=boundary)
    result: Json = {"EvalActionName": action, "EvalResourceName": resource, "EvalDecision": decision.value}
    if boundary is not None:
        within = evaluate([boundary], action, resource, context) is Decision.ALLOWED
        result["PermissionsBoundaryDecisionDetail"] = {"AllowedByPermissionsBoundary": within}
    return result


def _context(form: Form) -> dict[str, list[str]]:
    """Returns the values of each of the request's context entries, by its key in lower case."""
    context: dict[str, list[str]] = {}
    for entry in member_names(form, "ContextEntries"):
        key, texts = form.get(f"{entry}.ContextKeyName", ""), string_list(form, f"{entry}.ContextKeyValues")
        if not key or key.lower() in context:
            raise InvalidInput(f"Each context entry needs a ContextKeyName of its own, in any case: {key!r}.")
        _check_type(key, form.get(f"{entry}.ContextKeyType", ""), texts)
        context[key.lower()] = texts
    return context


def _check_type(key: str, key_type: str, texts: list[str]) -> None:
    read = _KEY_TYPES.get(key_type.removesuffix("List"))
    if not read:
        raise InvalidInput(f"The context key {key} has an unknown ContextKeyType: {key_type!r}.")
    if len(texts) != 1 and not key_type.endswith("List"):
        raise InvalidInput(f"The context key {key} of type {key_type} takes exactly one value.")
    for text in texts:
        try:
            read(text)
        except ValueError:
            raise InvalidInput(f"The value {text!r} of the context key {key} is not of type {key_type}.") from None
