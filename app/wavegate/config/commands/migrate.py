"""`wavegate migrate`."""

import re

from wavegate.config import options
from wavegate.config.command import OfflineCommand
from wavegate.config.options import switch, text, texts


def _parse_image(image: str) -> str:
    if not re.fullmatch(r"[a-z0-9][-\w.]*(:[0-9]+(?=/))?(/[-\w.]+)*(:\w[-\w.]*)?(@sha256:[0-9a-f]{64})?", image):
        raise ValueError(f"{image!r} is not an image such as registry.example.com/wavegate:1.0.0")
    return image


REPOSITORY = texts("repository", "a repository's folder, or a folder or file in it", metavar="PATH", positional=True)
COMPONENT = text("component", "wavegate's kustomize/components/approve, as a folder or a git URL", metavar="PATH|URL")
IMAGE = text("image", "the wavegate image for the new hooks", parse=_parse_image)
IMAGE_IN = text("image-in", "name the image once, in a Component in this folder", metavar="FOLDER")
INSPECT = switch("inspect-plans", "also grant the new hooks the rights to look inside a plan")
OTHER_SCRIPTS = switch("other-scripts", "also replace a Job with an unknown script, if that does nothing but approve")
WRITE = switch("write", "change the files (default: only show the changes)")


COMMAND = OfflineCommand(
    "migrate",
    "replace the shell-script Jobs that approve InstallPlans with wavegate hooks",
    (REPOSITORY, COMPONENT, IMAGE, IMAGE_IN, INSPECT, OTHER_SCRIPTS, WRITE),
    (options.DRY_RUN, options.FAIL_ON_WARN),
)
