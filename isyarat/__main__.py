import sys

from isyarat.cli.main import main

sys.exit(main())
