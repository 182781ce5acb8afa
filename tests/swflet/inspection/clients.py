from types import SimpleNamespace

from swflet.flow.client.connection import Connection
from swflet.swf.faults import SwfError


class DirectClient(Connection):
    """Stands for swflet.Client. It calls the service in process, and notes what it is asked."""

    def __init__(self, domain):
        super().__init__(domain.name)
        caller = SimpleNamespace(is_amazon=False)
        self._host, self._transport = domain.host, SimpleNamespace(call=self._answer, caller=caller)
        self.calls, self.events_read, self.denied_member = [], 0, None

    async def _answer(self, operation, members):
        self.calls.append(operation)
        if self.denied_member in members:
            raise SwfError("AccessDeniedException", "denied")
        answer = self._host.call(operation, **members)
        self.events_read += len(answer.get("events", ()))
        return answer
