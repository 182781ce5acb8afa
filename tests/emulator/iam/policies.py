ACCOUNT = "123456789012"
DOMAINS = f"arn:aws:swf:us-east-1:{ACCOUNT}:/domain/"
ORDERS = f"{DOMAINS}orders"


def statement(effect="Allow", **elements):
    action = {} if "NotAction" in elements else {"Action": "*"}
    resource = {} if "NotResource" in elements else {"Resource": "*"}
    return {"Effect": effect, **action, **resource, **elements}


def policy(*statements, version="2012-10-17"):
    return {"Version": version, "Statement": list(statements)}


def allow(**elements):
    return policy(statement("Allow", **elements))


def deny(**elements):
    return policy(statement("Deny", **elements))
