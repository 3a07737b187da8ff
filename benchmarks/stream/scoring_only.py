"""`isyarat process market` without its voting stage, since the alternatives only score."""

import sys

from isyarat.cli.main import main
from isyarat.topology import PIPELINES

if __name__ == "__main__":
    PIPELINES["market"] = PIPELINES["market"][:1]
    sys.exit(main(["process", "market"]))
