"""Types for command-line values."""

import argparse
import math


def seconds(text: str) -> float:
    if not 0 < (value := float(text)) < math.inf:
        raise argparse.ArgumentTypeError("must be a number above zero")
    return value


def count(text: str) -> int:
    if (value := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return value


def port(text: str) -> int:
    if not 0 <= (value := int(text)) <= 65_535:
        raise argparse.ArgumentTypeError("must be from 0 to 65535")
    return value
