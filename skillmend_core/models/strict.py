"""An answer's schema, in the part of JSON Schema that every provider's strict mode takes."""

import json
from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]

_KEPT = ("type", "enum", "description")
_DROPPED = ("title", "default", "discriminator", "required", "additionalProperties")


def strict_schema(answer_type: type[BaseModel]) -> Schema:
    """Every field is required and every object closed. The answer type must not be recursive."""
    schema = answer_type.model_json_schema()
    definitions = schema.pop("$defs", {})
    return {"title": schema["title"]} | _strict(schema, definitions)


def _strict(schema: Schema, definitions: Schema) -> Schema:
    rest = {key: value for key, value in schema.items() if key not in _DROPPED}
    # OpenAI allows nothing beside a reference, not even a description.
    if reference := rest.pop("$ref", None):
        return _strict(definitions[reference.rpartition("/")[2]] | rest, definitions)
    strict = {key: rest.pop(key) for key in _KEPT if key in rest}
    if "const" in rest:
        strict["enum"] = [rest.pop("const")]
    if choices := rest.pop("anyOf", None) or rest.pop("oneOf", None):
        strict["anyOf"] = [_strict(choice, definitions) for choice in choices]
    elif strict.get("type") == "array" and "items" in rest:
        strict["items"] = _strict(rest.pop("items"), definitions)
    elif "properties" in rest:
        fields = {name: _strict(each, definitions) for name, each in rest.pop("properties").items()}
        strict |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    elif strict.get("type") in (None, "object", "array"):
        raise TypeError(f"An answer can hold no dict, fixed tuple or Any: {schema}")
    # Anthropic refuses limits such as minLength. The model reads them, and pydantic holds them.
    if rest:
        strict["description"] = f"{strict.get('description', '')} {json.dumps(rest)}".strip()
    return strict
