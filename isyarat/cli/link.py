"""`isyarat link`: an address that carries a token, or the token alone."""

import argparse
import re

from isyarat.consumers.web.auth.tokens import CAMERA_ROLES, ROLES, Grant, Tokens, links
from isyarat.errors import IsyaratError
from isyarat.events import CAMERA_NAME, NAME_RULE
from isyarat.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("role", nargs="?", choices=ROLES, help="default: print the links that `up` prints")
    parser.add_argument("name", nargs="?", help="the camera of a kiosk or display; for other roles, the holder")
    parser.add_argument("--token", action="store_true", help="print only the token, for `Authorization: Bearer`")


def run(args: argparse.Namespace, settings: Settings) -> None:
    if not args.role:
        if args.token:
            raise IsyaratError("--token needs a role, as in: isyarat link reader --token")
        for label, address in links(settings).items():
            print(f"{label}: {address}")
        return
    if args.role in CAMERA_ROLES and not args.name:
        raise IsyaratError(f"name its camera, as in: isyarat link {args.role} counter-1")
    grant = Grant(args.role, args.name) if args.name else Grant(args.role)
    if not re.match(CAMERA_NAME, grant.name):
        raise IsyaratError(f"a name has no spaces: {NAME_RULE}")
    tokens = Tokens(settings)
    print(tokens.issue(grant) if args.token else tokens.link(grant))
