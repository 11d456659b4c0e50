"""What a connector in a package of its own imports. The rest of Pipo may change under it.

`pipo_sdk.capabilities` has the types of what it is handed, and `pipo_sdk.testing` its tests.
"""

from pipo_connectors.extras import Extra
from pipo_connectors.failures import StepError
from pipo_connectors.manifest import (
    Grant,
    Manifest,
    Note,
    OutputManifest,
    TapManifest,
    TransformManifest,
)
from pipo_connectors.outputs import Announce, Never, Question, Write, Written
from pipo_lang.errors import PipoError
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import PATH, SECRET, AuthorText, Duration, Limits
from pipo_lang.values import Value, duration_ms, read_json, write_json

__all__ = [
    "PATH",
    "SECRET",
    "Announce",
    "AuthorText",
    "Duration",
    "Extra",
    "Grant",
    "Limits",
    "Manifest",
    "Never",
    "Note",
    "OutputManifest",
    "PipoError",
    "Problem",
    "Question",
    "StepError",
    "TapManifest",
    "TransformManifest",
    "Value",
    "Write",
    "Written",
    "duration_ms",
    "read_json",
    "write_json",
]
