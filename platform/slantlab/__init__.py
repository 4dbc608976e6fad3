"""Study bias in news. For notebooks: `read`, `analyze`, `explain`, `to_networkx`, `to_dataframe` and `Client`.

The package also holds the settings, URLs, the Celery app, the launcher and the command line.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from slantlab.client import Client
    from slantlab.notebook import analyze, explain, read, to_dataframe, to_networkx
    from slantlab_ml.document import Document
    from slantlab_ml.errors import SlantlabError

__all__ = ["Client", "Document", "SlantlabError", "analyze", "explain", "read", "to_dataframe", "to_networkx"]
_MODULES = {"Client": "slantlab.client", "Document": "slantlab_ml.document", "SlantlabError": "slantlab_ml.errors"}


def __getattr__(name: str) -> Any:
    """Each is imported at its first use, since every command imports this package."""
    if name not in __all__:
        raise AttributeError(f"module 'slantlab' has no attribute {name!r}")
    return getattr(import_module(_MODULES.get(name, "slantlab.notebook")), name)


def __dir__() -> list[str]:
    return __all__
