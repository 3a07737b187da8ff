"""The kinds of value that several commands take."""

import math
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from cyclopts import Group, Parameter
from cyclopts.validators import LimitedChoice, Number

# Left to itself, Cyclopts rounds 1.5 to a whole number.
Integer = Annotated[int, Parameter(converter=lambda _, tokens: int(tokens[-1].value), metavar="N")]
Whole = Annotated[Integer, Parameter(validator=Number(gte=0, lt=2**31))]
Count = Annotated[Integer, Parameter(validator=Number(gte=1, lt=2**31))]
Seconds = Annotated[float, Parameter(validator=Number(gt=0, lt=math.inf), metavar="N")]
Folder = Annotated[Path, Parameter(metavar="DIR")]
File = Annotated[Path, Parameter(metavar="FILE")]
Format = Annotated[
    Literal["table", "jsonl", "csv"] | None, Parameter(name="--format", help="Default: table on a terminal, else jsonl")
]
TitleColumn = Annotated[str | None, Parameter(metavar="NAME", help="The column of the text, if it has an unusual name")]
SkipBadRows = Annotated[bool, Parameter(help="Name each bad row and go on, instead of stopping")]

# A command takes at most one of the options that are marked with this.
EITHER = Parameter(group=Group("One of", validator=LimitedChoice(max=1)))


class Invocation(NamedTuple):
    """The command's words, and the options that every command takes."""

    command: str
    config: Path | None
    verbose: bool
