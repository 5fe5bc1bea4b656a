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
COMPONENT = text(
    "component", "the folder that wavegate init wrote (default: the repository's only one)", metavar="FOLDER"
)
IMAGE = text(
    "image",
    "the hooks' image, if --component is the path or git URL of kustomize/components/approve",
    parse=_parse_image,
)
OTHER_SCRIPTS = switch("other-scripts", "also replace a Job with an unknown script, if that does nothing but approve")
WRITE = switch("write", "change the files (default: only show the changes)")


COMMAND = OfflineCommand(
    "migrate",
    "replace the shell-script Jobs that approve InstallPlans with wavegate hooks",
    (REPOSITORY, COMPONENT, IMAGE, OTHER_SCRIPTS, WRITE),
    (options.TIMEOUT, options.DRY_RUN, options.FAIL_ON_WARN),
)
