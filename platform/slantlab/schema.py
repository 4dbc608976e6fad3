"""Adds to the OpenAPI document what drf-spectacular cannot see for itself."""

from typing import Any

import msgspec

from slantlab_annotations.imports.importing import ImportReport
from slantlab_annotations.labelling.saving import Submission
from slantlab_annotations.labelling.work import Work
from slantlab_annotations.overview.api import Changes
from slantlab_annotations.overview.status import ProjectStatus
from slantlab_ml.document import Document


def add_structs(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    structs = [Changes, Document, ImportReport, ProjectStatus, Submission, Work]
    result["components"]["schemas"] |= msgspec.json.schema_components(
        structs, ref_template="#/components/schemas/{name}"
    )[1]
    return result
