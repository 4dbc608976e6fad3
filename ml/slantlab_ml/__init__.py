"""The models, their training and their evaluation. Nothing here knows Django."""

import os

# By default torch's threads spin while they wait, and run ten times slower once another process wants a core.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# Every article has tensors of other shapes, so torch's caches of kernels by shape only fill the memory.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "0")
os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
