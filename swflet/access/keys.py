"""The short-lived keys that a deployment issues."""

from datetime import UTC, datetime
from typing import Annotated

import msgspec

ISSUED_KEY_PREFIX = "SWFL"  # of their ids
_YEAR_3000 = 32_503_680_000


class Keys(msgspec.Struct, rename="camel", frozen=True):
    """Keys as a deployment issues them. `expiration` is in epoch seconds."""

    access_key_id: str
    secret_access_key: str
    session_token: str
    expiration: Annotated[float, msgspec.Meta(ge=0, le=_YEAR_3000)]

    def __repr__(self) -> str:
        return f"<Keys {self.access_key_id}>"

    @property
    def expires_at(self) -> datetime:
        return datetime.fromtimestamp(int(self.expiration), UTC)
