import json
from copy import deepcopy
from enum import StrEnum
from typing import Annotated, Any, Literal

import anthropic
import jsonschema
import pytest
from google.genai import types
from hypothesis import given
from hypothesis import strategies as st
from openai.lib._pydantic import _ensure_strict_json_schema
from pydantic import BaseModel, Field, create_model

from skillmend_core.models.strict import strict_schema


class Severity(StrEnum):
    LOW = "low"
    HIGH = "high"


class Say(BaseModel):
    kind: Literal["say"]
    # Fields that are named like keywords.
    title: str = Field("", max_length=9)
    default: Severity = Field(Severity.LOW, description="How bad.")


class Stop(BaseModel):
    kind: Literal["stop"] = "stop"


LEAVES = [
    (str, "a"),
    (bool, True),
    (Annotated[int, Field(ge=1, le=5)], 3),
    (Literal["a", "b"], "b"),
    (Severity, "high"),
    (Say, {"kind": "say", "title": "t", "default": "low"}),
    (Annotated[Say | Stop, Field(discriminator="kind")], {"kind": "stop"}),
]


def wrappings(inner):
    kind, value = inner
    return st.sampled_from(
        [
            (Annotated[list[kind], Field(min_length=2)], [value, value]),
            (tuple[kind, ...], [value]),
            (kind | None, None),
            (kind | None, value),
            (create_model("Inner", it=(kind, Field(None, description="It."))), {"it": value}),
        ]
    )


def with_bare_enums(schema):
    """Anthropic's SDK drops the type beside an enum, which says nothing more."""

    def bare(part):
        return {key: part[key] for key in part if key != "type" or "enum" not in part}

    return json.loads(json.dumps(schema), object_hook=bare)


@given(st.recursive(st.sampled_from(LEAVES), lambda inner: inner.flatmap(wrappings), max_leaves=4))
def test_each_makers_own_strict_check_has_nothing_to_change(sample):
    kind, value = sample
    answer_type = create_model("Answer", it=(kind, ...))
    schema = strict_schema(answer_type)

    copy = deepcopy(schema)
    assert _ensure_strict_json_schema(copy, path=(), root=copy) == schema
    assert anthropic.transform_schema(deepcopy(schema)) == with_bare_enums(schema)
    types.JSONSchema.model_validate(schema)
    jsonschema.validate({"it": value}, schema)
    answer_type.model_validate_json(json.dumps({"it": value}))


def test_limits_and_descriptions_reach_the_model():
    fields = strict_schema(Say)["properties"]
    assert fields["title"] == {"type": "string", "description": '{"maxLength": 9}'}
    assert fields["default"]["description"] == "How bad."
    assert fields["kind"]["enum"] == ["say"]


@pytest.mark.parametrize("kind", [dict[str, int], Any, tuple[int, str], list[Any]])
def test_a_type_that_no_strict_mode_takes_is_refused(kind):
    with pytest.raises(TypeError, match="no dict"):
        strict_schema(create_model("Answer", it=(kind, ...)))
