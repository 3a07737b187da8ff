"""Who may do what. A token names its grant and is signed with one secret, so servers share no list of tokens."""

import base64
import hmac
import re
import secrets
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from isyarat.errors import IsyaratError
from isyarat.events import CAMERA_NAME
from isyarat.settings import Settings
from isyarat.settings.web import is_loopback

Role = Literal["operator", "reader", "market", "kiosk", "display"]
ROLES: tuple[Role, ...] = get_args(Role)
CAMERA_ROLES = ("kiosk", "display")
SECRET_FILE = "web.secret"

_PAGES = {"operator": "/operator", "reader": "/operator", "market": "/", "kiosk": "/kiosk", "display": "/kiosk"}


class Grant(NamedTuple):
    """`name` is the camera of a kiosk or a display. For other roles it only tells holders apart."""

    role: Role
    name: str = "default"

    @property
    def camera(self) -> str | None:
        """The one camera that it is confined to."""
        return self.name if self.role in CAMERA_ROLES else None

    @property
    def reads_market(self) -> bool:
        return self.camera is None

    def reads_signs(self, camera: str | None = None) -> bool:
        """Of that camera, or with none named, of any at all."""
        return self.role != "market" and (camera is None or self.camera in (None, camera))


class Tokens:
    def __init__(self, settings: Settings) -> None:
        self._web = settings.web
        self._secret = (settings.web.secret or _own_secret(settings)).encode()

    def issue(self, grant: Grant) -> str:
        """Always the same token, until that one is revoked."""
        signed = (self._sign(grant, generation) for generation in count())
        return next(token for token in signed if token not in self._web.revoked)

    def check(self, token: str) -> Grant | None:
        role, _, name = token.rpartition(".")[0].partition(".")
        if role not in ROLES or not re.match(CAMERA_NAME, name):
            return None
        grant = Grant(role, name)
        return grant if hmac.compare_digest(self.issue(grant).encode(), token.encode()) else None

    def path(self, grant: Grant) -> str:
        # A browser sends the part after # to no one, so the token reaches neither a log nor a Referer.
        return f"{_PAGES[grant.role]}#token={self.issue(grant)}"

    def link(self, grant: Grant) -> str:
        return self._web.url + self.path(grant)

    def _sign(self, grant: Grant, generation: int) -> str:
        digest = hmac.digest(self._secret, f"1/{grant.role}/{grant.name}/{generation}".encode(), "sha256")
        return f"{grant.role}.{grant.name}.{base64.b32encode(digest[:15]).decode().lower()}"


def _own_secret(settings: Settings) -> str:
    if not is_loopback(settings.web.host):
        raise IsyaratError(
            f"other machines can reach {settings.web.host}, so the server needs tokens: set `web.secret` "
            "(ISYARAT_WEB_SECRET) to 32 or more random characters, such as those of `openssl rand -hex 24`"
        )
    file = settings.local.data_dir / SECRET_FILE
    if not file.exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Linked into place when whole, so that processes which start together agree on one secret.
        with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
            print(secrets.token_hex(24), file=draft, flush=True)
            file.hardlink_to(Path(draft.name))
    if len(secret := file.read_text().strip()) < 32:
        raise IsyaratError(f"{file} is damaged; delete it to get a new secret, and with it new tokens")
    return secret


def links(settings: Settings) -> dict[str, str]:
    """The pages' addresses by their labels, with a token wherever one is needed."""
    web, tokens = settings.web, Tokens(settings)
    cameras = [source.name for source in settings.camera.sources]
    return {
        "Market board": f"{web.url}/" if web.market_is_open else tokens.link(Grant("market")),
        **{f"Kiosk {name}": tokens.link(Grant("kiosk", name)) for name in web.kiosks if name not in cameras},
        "Operator's page": tokens.link(Grant("operator")),
    }
