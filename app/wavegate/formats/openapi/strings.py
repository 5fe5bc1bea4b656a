"""The formats of strings that Kubernetes knows. Where Go's parser is not matched in full, the text passes."""

import calendar
import ipaddress
import re
from collections.abc import Callable

from wavegate.formats import go_regexp

_HEX = "[0-9a-fA-F]"
_BASE64 = "[A-Za-z0-9+/]"
_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_GO_DURATION = r"[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h))+)"
_SPOKEN_DURATION = r"(?i)\d\s*((ns|us|µs|ms|s|m|hr?|d|wk?)([^a-zµ]|$)|nano|micro|milli|sec|min|hour|day|week)"
_COLOUR = r"\s*(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\s*"


def checker(name: str) -> Callable[[str], bool] | None:
    """None for a name that Kubernetes ignores."""
    return _FORMATS.get(name.replace("-", ""))


def _whole(pattern: str, longest: int = 0) -> Callable[[str], bool]:
    return lambda text: (not longest or len(text) <= longest) and go_regexp.is_found(f"^(?:{pattern})$", text)


def _uuid(version: str = _HEX, variant: str = _HEX) -> Callable[[str], bool]:
    return _whole(f"{_HEX}{{8}}-?{_HEX}{{4}}-?{version}{_HEX}{{3}}-?{variant}{_HEX}{{3}}-?{_HEX}{{12}}")


def _is_date(text: str) -> bool:
    if not re.fullmatch(r"[0-9]{4}-(0[1-9]|1[0-2])-[0-9]{2}", text):
        return False
    year, month, day = map(int, text.split("-"))
    return 1 <= day <= calendar.monthrange(year, month)[1]


def _is_date_time(text: str) -> bool:
    date, *rest = text.lower().split("t")
    clock = r"^([01]\d|2[0-3])(:[0-5]\d){2}(.\d+)?(z|[-+]\d\d:\d\d)$"
    return bool(rest) and _is_date(date) and go_regexp.is_found(clock, rest[0])


def _is_duration(text: str) -> bool:
    return go_regexp.is_found(f"^{_GO_DURATION}$", text) or go_regexp.is_found(_SPOKEN_DURATION, text)


def _address_bits(text: str) -> int:
    """0 if it is no IP address."""
    try:
        return 0 if "%" in text else ipaddress.ip_address(text).max_prefixlen
    except ValueError:
        return 0


def _without_leading_zeros(text: str) -> str:
    return re.sub(r"\b0+(?=[0-9a-fA-F])", "", text)


def _is_ipv4(text: str) -> bool:
    return "." in text and _address_bits(_without_leading_zeros(text)) > 0


def _is_cidr(text: str) -> bool:
    address, _, length = _without_leading_zeros(text).partition("/")
    bits = _address_bits(address)
    return bits > 0 and bool(re.fullmatch("[0-9]{1,3}", length)) and int(length) <= bits


def _is_hostname(text: str) -> bool:
    labels = text.split(".")
    if len(text.encode(errors="replace")) > 255 or any(len(each.encode(errors="replace")) > 63 for each in labels):
        return False
    letter = r"[0-9\pL\pS]"
    if len(labels) == 1:
        # With no dot, Go allows a hyphen only in second place.
        return go_regexp.is_found(f"^{letter}-?{letter}*$", text)
    return go_regexp.is_found(rf"^({letter}((-|{letter})*{letter})?\.)+\pL{{2,}}$", text)


def _is_uri(text: str) -> bool:
    if go_regexp.is_found("[[:cntrl:]]", text):
        return False
    return text == "*" or go_regexp.is_found("^(/|[A-Za-z][-+.A-Za-z0-9]*:)", text)


def _anything(_: str) -> bool:
    return True


_FORMATS: dict[str, Callable[[str], bool]] = {
    "bsonobjectid": _whole(f"{_HEX}{{24}}"),
    "byte": _whole(f"({_BASE64}{{4}})*{_BASE64}{{2}}(==|{_BASE64}=|{_BASE64}{{2}})"),
    "cidr": _is_cidr,
    "date": _is_date,
    "datetime": _is_date_time,
    "duration": _is_duration,
    "email": lambda text: go_regexp.is_found(".@.", text),
    "hexcolor": _whole(f"#?({_HEX}{{3}}){{1,2}}"),
    "hostname": _is_hostname,
    "ipv4": _is_ipv4,
    "ipv6": lambda text: _address_bits(text) == 128,
    "k8slongname": _whole(rf"{_LABEL}(\.{_LABEL})*", longest=253),
    "k8sshortname": _whole(_LABEL, longest=63),
    "mac": _whole(f"({_HEX}{{2}}[-:.]?){{5,19}}{_HEX}{{2}}"),
    "rgbcolor": _whole(rf"rgb\({_COLOUR},{_COLOUR},{_COLOUR}\)"),
    "ssn": _whole(r"\d{3}[- ]\d\d[- ]\d{4}"),
    "uri": _is_uri,
    "uuid": _uuid(),
    "uuid3": _uuid("3"),
    "uuid4": _uuid("4", "[89abAB]"),
    "uuid5": _uuid("5", "[89abAB]"),
    **dict.fromkeys(("creditcard", "isbn", "isbn10", "isbn13", "password"), _anything),
}
