"""The service's Lambda functions."""

from typing import Any

from chalice.app import Chalice, CloudWatchEvent, DynamoDBEvent, SQSEvent

from chalicelib.instance import Instance

app = Chalice(app_name="swflet", configure_logs=False)
instance = Instance()

# The stack's template supplies the real stream and queues.
PLACEHOLDER = "arn:aws:placeholder:::placeholder"


@app.lambda_function()
def api(event: dict[str, Any], context: object) -> dict[str, Any]:
    """Answers one HTTP request from API Gateway."""
    return instance.service.answer(event)


@app.on_dynamodb_record(stream_arn=PLACEHOLDER, starting_position="TRIM_HORIZON")
def scheduler(event: DynamoDBEvent) -> dict[str, Any]:
    """Acts on new log items from the table's stream."""
    return instance.service.follow_stream(event.to_dict()["Records"])


@app.on_sqs_message(queue_arn=PLACEHOLDER, batch_size=10)
def timers(event: SQSEvent) -> dict[str, Any]:
    """Handles the timer queue: wake-ups, and work that was set aside."""
    return instance.service.receive(event.to_dict()["Records"])


@app.on_sqs_message(queue_arn=PLACEHOLDER, batch_size=1)
def runner(event: SQSEvent) -> dict[str, Any]:
    """Handles the job queue, by invoking users' Lambda functions."""
    return instance.service.receive(event.to_dict()["Records"])


@app.schedule("rate(1 minute)")
def sweeper(event: CloudWatchEvent) -> None:
    """Queues the wake-ups that are near or overdue, and reports the task lists' backlogs."""
    instance.service.sweep()
