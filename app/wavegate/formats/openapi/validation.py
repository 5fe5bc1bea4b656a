"""Validates an object as it stands: no default is filled in, nothing is pruned, and no CEL rule runs."""

import calendar
import ipaddress
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from jsonschema import Draft4Validator, ValidationError, validators

from wavegate.core.text import shorten
from wavegate.formats import go_regexp
from wavegate.formats.openapi import numbers

Schema = dict[str, Any]
_Keyword = Callable[[Any, Any, Any, Schema], Iterator[ValidationError]]

_INT_OR_STRING = "x-kubernetes-int-or-string"
_SIZES = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_BOUNDS = ("minimum", "maximum", "multipleOf")
_NUMBERS = (*_BOUNDS, *_SIZES)
_FLAGS = ("nullable", "exclusiveMinimum", "exclusiveMaximum", _INT_OR_STRING)
_TEXTS = ("type", "format", "pattern")
_ALTERNATIVES = ("allOf", "anyOf", "oneOf")
_TYPES: dict[str, Callable[[object], bool]] = {
    "array": lambda value: isinstance(value, list),
    "boolean": lambda value: isinstance(value, bool),
    "integer": numbers.is_integer,
    "number": numbers.is_number,
    "object": lambda value: isinstance(value, dict),
    "string": lambda value: isinstance(value, str),
}

_HEX = "[0-9a-fA-F]"
_BASE64 = "[A-Za-z0-9+/]"
_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_GO_DURATION = r"[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h))+)"
_SPOKEN_DURATION = r"(?i)\d\s*((ns|us|µs|ms|s|m|hr?|d|wk?)([^a-zµ]|$)|nano|micro|milli|sec|min|hour|day|week)"
_COLOUR = r"\s*(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\s*"


class Validator:
    def __init__(self, schema: Schema) -> None:
        self._validator = _GoValidator(_known_parts(schema))

    def first_fault(self, instance: object) -> str:
        """The field and the constraint that it breaks, or nothing. Never a value, which may be a secret."""
        error = next(self._validator.iter_errors(instance), None)
        if error is None:
            return ""
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error.absolute_path)
        return f"{shorten(path.removeprefix('.'), 120) or 'the object'} {_constraint(error)}"


def _constraint(error: Any) -> str:
    """The library's own messages quote the value."""
    keyword, setting = error.validator, error.validator_value
    if keyword == "required":
        return f"lacks the required field {next(name for name in setting if name not in error.instance)}"
    if keyword in (*_ALTERNATIVES, "not", "enum", "additionalProperties"):
        return f"breaks its {keyword}"
    if keyword == "type":
        return f"is not of type {error.message}"
    if keyword in _BOUNDS and not numbers.fits(setting, error.schema):
        return f"can have no value, as its type cannot hold its {keyword} {setting}"
    if error.schema.get(f"exclusive{keyword.title()}"):
        keyword = f"exclusive {keyword}"
    return f"breaks {keyword} {shorten(str(setting), 60)}"


def _known_parts(schema: object) -> Schema:
    """The schema is anybody's. Only keywords of the right shape reach the library, and so no `$ref` or `$schema`."""
    if not isinstance(schema, dict):
        return {}
    kept: Schema = {key: schema[key] for key in _TEXTS if isinstance(schema.get(key), str) and schema[key]}
    kept |= {key: schema[key] for key in _NUMBERS if numbers.is_number(schema.get(key))}
    kept |= {key: True for key in _FLAGS if schema.get(key) is True}
    if kept.get(_INT_OR_STRING):
        kept["type"] = "integer or string"
    lists = {key: value for key, value in schema.items() if isinstance(value, list) and value}
    if "enum" in lists:
        kept["enum"] = lists["enum"]
    if "required" in lists:
        kept["required"] = [str(name) for name in lists["required"]]
    kept |= {key: [_known_parts(each) for each in lists[key]] for key in _ALTERNATIVES if key in lists}
    for key in ("items", "additionalProperties", "not"):
        if isinstance(schema.get(key), dict):
            kept[key] = _known_parts(schema[key])
    if schema.get("additionalProperties") is False:
        kept["additionalProperties"] = False
    if isinstance(schema.get("properties"), dict):
        kept["properties"] = {str(name): _known_parts(each) for name, each in schema["properties"].items()}
    return kept


def _type(_: Any, name: str, value: object, schema: Schema) -> Iterator[ValidationError]:
    if value is None:
        is_allowed = schema.get("nullable", False)
    elif name == "string" and isinstance(value, list):
        # Go takes any slice for a string that has a format.
        is_allowed = _format_checker(schema.get("format", "")) is not None
    else:
        is_allowed = any(_TYPES[each](value) for each in name.split(" or ") if each in _TYPES)
    if not is_allowed:
        yield ValidationError(shorten(name, 60))
    elif numbers.is_number(value) and not numbers.fits(value, schema):
        yield ValidationError(shorten(schema.get("format", name), 60))


def _has_format(name: str, value: object, schema: Schema) -> bool:
    check = _format_checker(name)
    if check is None or value is None:
        return True
    if isinstance(value, str):
        return check(value)
    return "type" in schema or isinstance(value, list)


def _matches(pattern: str, value: object, _: Schema) -> bool:
    return not isinstance(value, str) or go_regexp.is_found(pattern, value)


def _is_listed(allowed: list[object], value: object, _: Schema) -> bool:
    if isinstance(value, str):
        return value in allowed
    if numbers.is_number(value):
        return any(numbers.is_number(each) and numbers.in_type_of(each, value) == each for each in allowed)
    # As JSON, since Python holds True equal to 1. Null is in no enum, even one that lists it.
    return value is not None and _as_json(value) in map(_as_json, allowed)


def _as_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, default=str)


def _is_above(minimum: float, value: float, schema: Schema) -> bool:
    minimum = numbers.in_type_of(value, minimum)
    return value > minimum if schema.get("exclusiveMinimum") else value >= minimum


def _is_below(maximum: float, value: float, schema: Schema) -> bool:
    maximum = numbers.in_type_of(value, maximum)
    return value < maximum if schema.get("exclusiveMaximum") else value <= maximum


def _keyword(holds: Callable[[Any, Any, Schema], bool]) -> _Keyword:
    def check(_: Any, setting: object, value: object, schema: Schema) -> Iterator[ValidationError]:
        if not holds(setting, value, schema):
            yield ValidationError("")

    return check


def _for_numbers(holds: Callable[[float, float, Schema], bool]) -> _Keyword:
    """No number passes a bound that the field's own type cannot hold."""
    return _keyword(
        lambda bound, value, schema: (
            not numbers.is_number(value) or (numbers.fits(bound, schema) and holds(bound, value, schema))
        )
    )


def _unless_null(name: str) -> _Keyword:
    """Only the type and the enum are asked of null."""

    def check(validator: Any, setting: object, value: object, schema: Schema) -> Iterator[ValidationError]:
        if value is not None:
            yield from Draft4Validator.VALIDATORS[name](validator, setting, value, schema)

    return check


def _format_checker(name: str) -> Callable[[str], bool] | None:
    """None for a name that Kubernetes ignores. Where Go's parser is not matched in full, the text passes."""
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


_GoValidator = validators.extend(
    Draft4Validator,
    {
        "type": _type,
        "format": _keyword(_has_format),
        "pattern": _keyword(_matches),
        "enum": _keyword(_is_listed),
        "minimum": _for_numbers(_is_above),
        "maximum": _for_numbers(_is_below),
        "multipleOf": _for_numbers(lambda factor, value, _: numbers.is_multiple(value, factor)),
        **{name: _unless_null(name) for name in (*_ALTERNATIVES, "not")},
    },
)
