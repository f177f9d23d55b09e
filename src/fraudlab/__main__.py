import sys

from fraudlab.cli import main

sys.exit(main())
