"""The models, their training and their evaluation. Nothing here knows Django."""

import os

# By default torch's threads spin while they wait, and run ten times slower once another process wants a core.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
