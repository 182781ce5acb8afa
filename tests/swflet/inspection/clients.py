from swflet.swf.faults import SwfError


class DirectClient:
    """Stands for swflet.Client, and notes what it is asked."""

    def __init__(self, domain):
        self.domain, self._host = domain.name, domain.host
        self.calls, self.events_read, self.denied_member = [], 0, None

    async def call(self, operation, /, **members):
        self.calls.append(operation)
        if self.denied_member in members:
            raise SwfError("AccessDeniedException", "denied")
        answer = self._host.call(operation, **members)
        self.events_read += len(answer.get("events", ()))
        return answer
