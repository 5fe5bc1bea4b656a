"""A JSON Schema for the config file, made from the tables of options."""

import json
from collections.abc import Iterable
from typing import Any

from wavegate.config import commands, config_file, options
from wavegate.config.commands import approve
from wavegate.config.options import Option
from wavegate.core.scalars import BOOLEANS, parse_boolean, parse_duration, parse_time
from wavegate.kube.resources import NAMESPACE_PATTERN
from wavegate.rules.severities import Rule, Severity

Schema = dict[str, Any]

_NUMBER = r"[0-9]*\.?[0-9]+"
_RULES = (*Rule, "all")
_OVERRIDE = f" *({'|'.join(_RULES)}) *= *({'|'.join(Severity)}) *"

# The loader reads every scalar as text, but an editor has already made numbers and booleans of some.
_DEFINITIONS: Schema = {
    "text": {"type": ["string", "number", "boolean"], "pattern": r"\S"},
    "boolean": {"enum": [True, False, 1, 0, *BOOLEANS]},
    "duration": {"type": ["string", "number"], "minimum": 0, "pattern": f"^({_NUMBER}|({_NUMBER}(ms|s|m|h))+)$"},
    "timeout": {"allOf": [{"$ref": "#/definitions/duration"}], "exclusiveMinimum": 0, "pattern": "[1-9]"},
    "time": {"type": "string", "pattern": "^[12][0-9-]{9}T[0-9:.]{8,}(Z|[-+][0-9:]{5})$"},
    "namespace": {"type": ["string", "integer"], "minimum": 0, "pattern": f"^{NAMESPACE_PATTERN}$"},
    "stepping": {"enum": [True, False, 1, 0, *BOOLEANS, "checked", "unchecked"]},
    "override": {"type": "string", "pattern": f"^{_OVERRIDE}(,{_OVERRIDE})*$"},
    # In YAML 1.1, an unquoted off is false.
    "severities": {"propertyNames": {"enum": _RULES}, "additionalProperties": {"enum": [*Severity, False]}},
}
_BY_PARSER = {
    parse_boolean: "boolean",
    parse_duration: "duration",
    parse_time: "time",
    options.TIMEOUT.parse: "timeout",
    options.NAMESPACE.parse: "namespace",
    options.RULES.parse: "override",
    approve.STEP.parse: "stepping",
}


def generate() -> str:
    steps = {
        name: {"description": each.summary, "type": ["object", "null"], **_keys((*each.options, *each.common))}
        for name, each in commands.STEPS.items()
    }
    step = {**_only(steps), "type": "object", "minProperties": 1, "maxProperties": 1}
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "The config file of wavegate run",
        "type": "object",
        "required": ["version", "steps"],
        **_keys(
            commands.options_of("approve"),
            version={"enum": [int(config_file.VERSION), config_file.VERSION]},
            steps={"type": "array", "minItems": 1, "items": {"anyOf": [{"enum": list(steps)}, step]}},
        ),
        "definitions": _DEFINITIONS,
    }
    return json.dumps(schema, indent=2) + "\n"


def _only(properties: Schema) -> Schema:
    return {"additionalProperties": False, "properties": properties}


def _keys(wanted: Iterable[Option[Any]], **more: Schema) -> Schema:
    return _only(more | {key: {"description": each.help, **_value(each)} for each in wanted for key in each.keys})


def _value(option: Option[Any]) -> Schema:
    choices = option.metavar.split("|") if "|" in option.metavar else []
    one: Schema = {"enum": choices} if choices else _reference(_BY_PARSER.get(option.parse, "text"))
    forms = [one]
    if option.repeats:
        forms.append({"type": "array", "minItems": 1, "items": one})
    if option.pairs:
        pairs = {"allOf": [_reference("severities")]} if option is options.RULES else {"additionalProperties": one}
        forms.append({"type": "object", "minProperties": 1, **pairs})
    return {"anyOf": forms}


def _reference(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}
