"""`wavegate init`."""

import re

from wavegate.config.command import OfflineCommand
from wavegate.config.options import text, texts


def _parse_image(image: str) -> str:
    if not re.fullmatch(r"[a-z0-9][-\w.]*(:[0-9]+(?=/))?(/[-\w.]+)*(:\w[-\w.]*)?(@sha256:[0-9a-f]{64})?", image):
        raise ValueError(f"{image!r} is not an image such as registry.example.com/wavegate:1.0.0")
    return image


FOLDER = texts("folder", "a new or empty folder, or one that init has written", metavar="FOLDER", positional=True)
IMAGE = text("image", "the wavegate image; with no tag or digest, its tag is wavegate's version", parse=_parse_image)

COMMAND = OfflineCommand(
    "init", "write the hook's component and the cluster's set-up into a repository", (FOLDER, IMAGE)
)
