"""One JSON object for each log record. Users' payloads stay out."""

import json
import logging
import sys
import traceback

from botocore.exceptions import ClientError

from chalicelib import refusals

_FIELDS = ("request_id", "message_id", "log_key", "operation", "fault", "caller", "domain", "source_ip")


class JsonFormatter(logging.Formatter):
    """Formats a record as one line of JSON."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {"level": record.levelname, "logger": record.name, "message": record.getMessage()}
        entry |= {name: value for name, value in vars(record).items() if name in _FIELDS and value is not None}
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's text can quote any value that the code held, so only its kind and place are logged.
            entry |= {"error": type(error).__name__, "stack": "".join(traceback.format_tb(error.__traceback__))}
            cause = error if isinstance(error, ClientError) else error.__cause__
            if isinstance(cause, ClientError):
                entry |= {"aws_error": cause.response["Error"].get("Code"), "aws_operation": cause.operation_name}
        return json.dumps(entry)


def install() -> None:
    """Sends warnings, errors and refused calls to standard output, as JSON."""
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    refusals.logger.setLevel(logging.INFO)
