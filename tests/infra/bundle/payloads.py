import random
from base64 import b64encode

from tests.support.decisions import marker


def megabyte_of_markers():
    """Just under the limit of a request, and too random to compress into one item."""
    randomness = random.Random(1)
    return [marker(details=b64encode(randomness.randbytes(24_000)).decode()) for _ in range(32)]
