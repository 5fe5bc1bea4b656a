"""Go templates in messages, as far as real specs use them: `{{ .Field }}`."""

import re
from collections.abc import Mapping


def render(template: str, fields: Mapping[str, object]) -> str:
    def value(action: re.Match[str]) -> str:
        name = action[1].strip()
        if not name.startswith(".") or name[1:] not in fields:
            raise ValueError(f"the message holds {action[0]}; it may use only .{', .'.join(fields)}")
        return str(fields[name[1:]])

    trimmed = re.sub(r"\s-}}\s*", "}}", re.sub(r"(?<!\s)\s*{{-\s", "{{", template))
    return re.sub(r"{{([^{}]*)}}", value, trimmed)
