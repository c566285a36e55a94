"""Requests held to GitHub's OpenAPI description, where it has been fetched."""

import json
import re
from functools import cache
from pathlib import Path

from jsonschema import Draft4Validator, validators

DESCRIPTION = Path(__file__).parents[3] / ".tools" / "api.github.com.json"


def _nullable(keyword):
    """OpenAPI 3.0 has `nullable` where JSON Schema has a type."""

    def check(validator, value, instance, schema):
        if instance is not None or not schema.get("nullable"):
            yield from Draft4Validator.VALIDATORS[keyword](validator, value, instance, schema)

    return check


Validator = validators.extend(Draft4Validator, {k: _nullable(k) for k in ("type", "enum", "oneOf")})


@cache
def description():
    return json.loads(DESCRIPTION.read_bytes())


@cache
def _paths():
    """A fixed word goes before a parameter: /issues/comments is no /issues/{number}."""
    paths = sorted(description()["paths"], key=lambda path: path.count("{"))
    return [(re.sub(r"\{[^}]+\}", "[^/]+", path), path) for path in paths]


@cache
def operation(method, path):
    depth = path.count("/")
    known = (t for pattern, t in _paths() if t.count("/") == depth and re.fullmatch(pattern, path))
    return description()["paths"].get(next(known, ""), {}).get(method.lower())


def resolve(node):
    while "$ref" in node:
        _, *keys = node["$ref"].split("/")
        node = description()
        for key in keys:
            node = node[key]
    return node


def errors(schema, instance):
    return Validator({**schema, "components": description()["components"]}).iter_errors(instance)


def violations(method, path, query, body):
    """Stricter than the description, in that an unknown parameter or field counts too."""
    if not (found := operation(method, path)):
        return ["no such operation"]
    parameters = [resolve(parameter) for parameter in found.get("parameters", ())]
    schemas = {p["name"]: p["schema"] for p in parameters if p["in"] == "query"}
    faults = [f"unknown parameter {name}" for name in query.keys() - schemas.keys()]
    for name in query.keys() & schemas.keys():
        number = schemas[name].get("type") == "integer" and query[name].isdecimal()
        value = int(query[name]) if number else query[name]
        faults += [error.message for error in errors(schemas[name], value)]
    if "requestBody" not in found:
        return faults if body is None else [*faults, "unexpected body"]
    schema = resolve(found["requestBody"]["content"]["application/json"]["schema"])
    faults += [
        f"unknown field {name}" for name in (body or {}).keys() - schema["properties"].keys()
    ]
    return faults + [error.message for error in errors(schema, body)]
