"""Plugs this package into moto."""

from moto.iam import urls as iam_urls
from moto.sts import urls as sts_urls

from emulator.iam.caller_identity import VerifyingSts
from emulator.iam.moto_validation import relax_policy_validation
from emulator.iam.simulator import SimulatingIam


def extend_moto() -> None:
    """Routes moto's IAM and STS requests to our handlers. Call it before moto's server builds its routes."""
    iam_urls.url_paths["{0}/$"] = SimulatingIam.dispatch
    sts_urls.url_paths["{0}/$"] = VerifyingSts.dispatch
    relax_policy_validation()
