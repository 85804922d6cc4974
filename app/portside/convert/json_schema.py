"""Checks a JSON body against a caller's schema. It runs in a worker, since a pattern can take for ever."""

import json
from itertools import islice
from typing import Any

_MOST_MISMATCHES = 5


def mismatches(text: str, schema: dict[str, Any]) -> list[str]:
    """One warning for each place where the body departs from the schema."""
    import jsonschema
    import referencing.exceptions

    try:
        value = json.loads(text)
    except ValueError:
        return ["The body is not JSON, so it does not match jsonSchema."]
    except RecursionError:
        return ["The body was not checked against jsonSchema: it is nested too deeply."]
    try:
        kind = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
        kind.check_schema(schema)
        # With no registry of its own, the library would follow a $ref to any file or URL.
        errors = list(islice(kind(schema, registry=referencing.Registry()).iter_errors(value), _MOST_MISMATCHES))
    except jsonschema.SchemaError as error:
        return [f"The body was not checked: jsonSchema is not valid at {error.json_path}: {error.message[:200]}."]
    except referencing.exceptions.Unresolvable:
        return ["The body was not checked: jsonSchema has a $ref that points outside it. Put the definition inside."]
    except Exception:
        # The request has been sent by now, and its reply must not be lost to a strange schema.
        return ["The body was not checked: jsonSchema cannot be applied to it. Simplify the schema."]
    return [f"The body does not match jsonSchema at {error.json_path}: {error.message[-200:]}." for error in errors]
