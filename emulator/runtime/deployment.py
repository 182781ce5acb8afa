"""Keeps a `Cloud` running for as long as the server does, replacing it after a reset or a full disk."""

import asyncio
import logging
from collections.abc import Callable

from chalicelib.authority import Authority
from chalicelib.platform import Functions
from emulator.persistence.database import Database
from emulator.persistence.journal import DiskJournal, Journal
from emulator.runtime.cloud import Cloud
from emulator.settings import Settings

logger = logging.getLogger(__name__)

_SPARE_DISK_BYTES = 1024 * 1024  # Without this margin, the service would come back only to fail again.


class Deployment:
    """Owns the current `cloud`. Read that attribute for each request, since it can be replaced between two.

    `database` is None with --in-memory. `new_authority` gives each cloud its check of callers, or None for no check.
    """

    def __init__(
        self,
        settings: Settings,
        functions: Functions,
        database: Database | None,
        endpoint: str,
        new_authority: Callable[[], Authority | None],
    ) -> None:
        self._settings, self._functions, self.database = settings, functions, database
        self._endpoint, self._new_authority = endpoint, new_authority
        self.cloud = self._new_cloud()

    def reset(self) -> None:
        """Replaces the cloud with a new one, which with --in-memory is empty."""
        self.cloud.stop()
        self.cloud = self._new_cloud()

    def close(self) -> None:
        """Commits what is pending and closes the database, which leaves all the data in one file."""
        self.cloud.journal.commit()
        if self.database:
            self.database.close()

    def _new_cloud(self) -> Cloud:
        journal = DiskJournal(self.database, self._suspend) if self.database else Journal()
        return Cloud(self._settings, self._functions, self._new_authority(), journal, self._endpoint)

    def _suspend(self, cause: str, bytes_wanted: int) -> None:
        """Stops the cloud after a write to the disk has failed, and starts to wait for room."""
        logger.error("%s SWF is unavailable until then.", cause)
        self.cloud.stop()
        asyncio.get_running_loop().call_later(1, self._resume, bytes_wanted + _SPARE_DISK_BYTES)

    def _resume(self, bytes_wanted: int) -> None:
        """Starts a new cloud once the disk has room. It is loaded from the disk, so it has no refused call's writes."""
        if self.database and self.database.has_room_for(bytes_wanted):
            self.cloud = self._new_cloud()
            self.cloud.resume_jobs()
            logger.warning("The data folder can be written to again.")
        else:
            asyncio.get_running_loop().call_later(1, self._resume, bytes_wanted)
