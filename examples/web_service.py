"""Wraps an existing web service as a worker, without changing the service.

A 4xx answer fails at once, and anything else is retried. All attempts send one idempotency key, so a charge whose
answer was lost is not made twice. Nor is one that the customer sends again: the order is the workflow's id, so a
second request gets the first one's receipt.

    python -m examples.web_service
"""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import swflet
from examples.local import run_locally


@swflet.activity(timeout=30, retry=swflet.Retry(attempts=5))
def charge(url: str, cents: int) -> str:
    headers = {"Content-Type": "application/json", "Idempotency-Key": swflet.current_activity().key}
    try:
        with urlopen(Request(url, json.dumps({"cents": cents}).encode(), headers), timeout=20) as response:
            return str(json.load(response)["receipt"])
    except HTTPError as error:
        with error:
            retryable = error.code >= 500 or error.code in (408, 429)
            raise swflet.Failure(error.reason, reason=f"HTTP{error.code}", retryable=retryable) from None


@swflet.workflow
async def pay(url: str, cents: int) -> str:
    return await charge(url, cents)


@contextmanager
def payment_service(charges: dict[str, int]) -> Iterator[str]:
    """Stands in for the existing service. It makes each charge, and then loses its first answer."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            key = self.headers["Idempotency-Key"]
            cents = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["cents"]
            if cents <= 0:
                self.send_error(422, "The amount must be positive")
            elif key not in charges:
                charges[key] = cents
                self.send_error(503)
            else:
                self.send_response(200)
                self.end_headers()
                self.wfile.write(json.dumps({"receipt": f"R-{list(charges).index(key) + 1}"}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/charges"
        finally:
            server.shutdown()


async def main(client: swflet.Client) -> None:
    charges: dict[str, int] = {}
    with payment_service(charges) as url:
        async with swflet.Worker(client, pay, charge):
            pay_once = pay.options(id=f"order-{uuid.uuid4()}", if_open="return", if_completed="return")
            await client.run(pay_once, url, 2400)
            receipt = await client.run(pay_once, url, 2400)  # the customer reloads the page
            print(f"Receipt {receipt}, charged {list(charges.values())}")


if __name__ == "__main__":
    run_locally(main)
