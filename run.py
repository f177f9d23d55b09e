"""`python run.py ...` is `fraudlab run ...`."""

import sys

from fraudlab.cli import main

if __name__ == "__main__":
    sys.exit(main(["run", *sys.argv[1:]]))
