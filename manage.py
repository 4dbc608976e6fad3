#!/usr/bin/env python
"""The same commands as `slantlab`."""

from slantlab.cli import main

if __name__ == "__main__":
    main()
