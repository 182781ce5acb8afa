"""Makes one SWF call with localstack-client: `python localstack_call.py OPERATION REQUEST_JSON`."""

import json
import sys

import boto3
import localstack_client.session
from botocore import xform_name
from botocore.exceptions import ClientError

if __name__ == "__main__":
    operation, request = sys.argv[1:]
    # localstack-client ignores the environment's credentials unless it is handed them.
    keys = boto3.Session().get_credentials().get_frozen_credentials()
    swf = localstack_client.session.client(
        "swf", aws_access_key_id=keys.access_key, aws_secret_access_key=keys.secret_key, aws_session_token=keys.token
    )
    try:
        outcome = {"response": getattr(swf, xform_name(operation))(**json.loads(request))}
    except ClientError as error:
        outcome = {"fault": [error.response["Error"]["Code"], error.response["Error"]["Message"]]}
    print(json.dumps(outcome, default=str))
