"""What a function keeps between calls."""

import os
from functools import cached_property

from chalicelib.service import Service


class Instance:
    """Holds one function instance's `Service`."""

    @cached_property
    def service(self) -> Service:
        """The service. It is built on AWS's services at the first call, unless another host has set its own."""
        from botocore.session import Session

        from chalicelib.aws import host, logs

        logs.install()
        return Service(host.platform(os.environ, Session(), host.SystemClock()))
