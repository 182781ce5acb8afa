from tests.support.hosted_domain import domain, host

__all__ = ["domain", "host"]
