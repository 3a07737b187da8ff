"""What a camera's screen shows: the visitor's words, worked out from its signs, and the staff's reply."""

import time
from collections.abc import AsyncGenerator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
from msgspec import Struct, field

from isyarat.consumers.web.live.database import Database
from isyarat.events import Clear, Edit, Letter, Sign, Word, decode, encode
from isyarat.settings import Settings

PRESENT_S = 12
_REMEMBERED_S = 86_400
_SIGNS_IN_MOST_VISITS = 30
_HISTORY_STEP = 200
# A visitor who is waiting for an answer is idle, so an idle screen keeps a new reply long enough to be read.
_READING_TIME = timedelta(seconds=20)


class ShownWord(Struct):
    """`choices` are all that it may have been, the one shown among them."""

    id: str
    word: str
    choices: list[str]


class Visit(Struct):
    """One person's turn. `spelling` is the word that is not finished yet, and `at` the time of the latest sign.

    `cut` says that it is so long that its first words may have been left out.
    """

    id: str
    at: datetime
    words: list[ShownWord] = field(default_factory=list)
    spelling: str = ""
    over: bool = False
    cut: bool = False
    sample: bool = False


class Reply(Struct):
    """What staff wrote. It is shown, and kept, no longer than `until`."""

    text: str
    at: datetime
    until: datetime


class Screen(Struct):
    visit: Visit | None
    reply: Reply | None

    def in_public(self) -> "Screen":
        """All that a device at the counter may know: whoever stands there next could read the rest from it."""
        return Screen(None if self.visit and self.visit.over else self.visit, self.reply)


def latest_visit(signs: Sequence[Sign]) -> Visit | None:
    if not signs:
        return None
    last = signs[-1]
    visit = Visit(last.visit, last.at, over=isinstance(last, Clear), sample=last.sample)
    words: dict[str, ShownWord] = {}
    for sign in signs:
        if sign.visit != visit.id:
            continue
        if isinstance(sign, Letter):
            visit.spelling = sign.raw
        elif isinstance(sign, Word):
            visit.spelling = ""
            words[sign.id] = ShownWord(
                sign.id, sign.word, list(dict.fromkeys([sign.word, *sign.alternatives, sign.raw]))
            )
        elif isinstance(sign, Edit) and sign.word_id in words:
            if sign.word is None:
                del words[sign.word_id]
            else:
                words[sign.word_id].word = sign.word
    visit.words = list(words.values())
    return visit


def _may_be_cut(signs: Sequence[Sign], depth: int) -> bool:
    """Whether the last `depth` signs are all of one visit, which may then have begun earlier."""
    return len(signs) == depth and signs[0].visit == signs[-1].visit


class Screens:
    """All of it is in Redis, so a kiosk and its operator may be on different servers."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._db = database
        self._reply_time = timedelta(seconds=min(settings.web.reply_seconds, settings.retention.sign_hours * 3_600))
        # The stage ends idle visits. Should it be down, a visitor's words must still not wait for the next visitor.
        self._abandoned = timedelta(seconds=2 * settings.sign.idle_seconds + 10)

    async def read(self, cameras: Sequence[str], depth: int) -> list[Screen]:
        """Each camera's screen, as far as its last `depth` signs tell."""
        if not cameras:
            return []
        histories = await self._latest(cameras, _SIGNS_IN_MOST_VISITS)
        # Only a visit that is longer than most needs a second look.
        longer = [camera for camera, signs in histories.items() if _may_be_cut(signs, _SIGNS_IN_MOST_VISITS)]
        histories |= await self._latest(longer, depth)
        replies = await self._db.redis.mget([self._db.keys.reply(camera) for camera in cameras])
        return [self._screen(histories[camera], reply, depth) for camera, reply in zip(cameras, replies, strict=True)]

    async def present_visit(self, camera: str) -> str | None:
        [screen] = await self.read([camera], _SIGNS_IN_MOST_VISITS)
        return visit.id if (visit := screen.in_public().visit) else None

    async def _latest(self, cameras: Sequence[str], depth: int) -> dict[str, list[Sign]]:
        pipeline = self._db.redis.pipeline(transaction=False)
        for camera in cameras:
            pipeline.zrange(self._db.keys.history(camera), -depth, -1)
        histories = await pipeline.execute()
        signs = await self._load([member for members in histories for member in members])
        return {
            camera: [signs[member] for member in members if member in signs]
            for camera, members in zip(cameras, histories, strict=True)
        }

    async def history(self, camera: str, before: bytes | None) -> AsyncGenerator[tuple[bytes, Sign], None]:
        """A camera's signs with the members that stand for them, the newest first, fetched as they are wanted."""
        key = self._db.keys.history(camera)
        # History is dropped from its old end, so if `before` has gone, so has all that is older.
        while (rank := await self._db.redis.zrevrank(key, before) if before else 0) is not None:
            members = await self._db.redis.zrange(key, rank, rank + _HISTORY_STEP, desc=True)
            if before:
                # Signs that came between the two calls have pushed it along.
                members = members[members.index(before) + 1 :] if before in members else []
            if not members:
                return
            for found in (await self._load(members)).items():
                yield found
            before = members[-1]

    async def _load(self, members: list[bytes]) -> dict[bytes, Sign]:
        """The signs that members of a camera's history stand for, except those that have expired."""
        values = await self._db.redis.mget([self._db.keys.sign_in_history(one) for one in members]) if members else []
        return {member: decode("signs", value) for member, value in zip(members, values, strict=True) if value}

    def _screen(self, signs: list[Sign], stored: bytes | None, depth: int) -> Screen:
        now, visit = datetime.now(UTC), latest_visit(signs)
        if visit:
            visit.over |= now - visit.at > self._abandoned
            visit.cut = _may_be_cut(signs, depth)
        reply = msgspec.json.decode(stored, type=Reply) if stored else None
        for sign in signs if reply else ():
            if reply and isinstance(sign, Clear) and sign.at > reply.at:
                reply.until = min(reply.until, reply.at + _READING_TIME if sign.reason == "idle" else sign.at)
        return Screen(visit, reply if reply and reply.until > now else None)

    async def reply(self, camera: str, text: str) -> Reply:
        now = datetime.now(UTC)
        reply = Reply(text, now, now + self._reply_time)
        stored = self._db.redis.pipeline().set(self._db.keys.reply(camera), encode(reply), px=self._reply_time)
        await self._announce(stored, camera)
        return reply

    async def withdraw_reply(self, camera: str) -> None:
        await self._announce(self._db.redis.pipeline().delete(self._db.keys.reply(camera)), camera)

    async def take_over(self, camera: str, connection: str) -> None:
        """Two browsers sending as one camera would spoil each other's words, so the later one displaces the earlier."""
        stored = self._db.redis.pipeline().set(self._db.keys.sender(camera), connection, ex=60)
        await self._announce(stored, camera)

    async def is_displaced(self, camera: str, connection: str) -> bool:
        return await self._db.redis.get(self._db.keys.sender(camera)) not in (None, connection.encode())

    async def check_in(self, camera: str) -> None:
        key, now = self._db.keys.screens, time.time()
        pipeline = self._db.redis.pipeline().zadd(key, {camera: now}).zremrangebyscore(key, 0, now - _REMEMBERED_S)
        await pipeline.expire(key, _REMEMBERED_S).execute()

    async def cameras(self) -> set[str]:
        """Those that have had a sign or a screen of late."""
        pipeline = self._db.redis.pipeline().zrange(self._db.keys.cameras, 0, -1)
        signed, seen = await pipeline.zrange(self._db.keys.screens, 0, -1).execute()
        return {name.decode() for name in signed + seen}

    async def has_camera(self, camera: str) -> bool:
        pipeline = self._db.redis.pipeline().zscore(self._db.keys.cameras, camera)
        return any(await pipeline.zscore(self._db.keys.screens, camera).execute())

    async def are_open(self, cameras: Sequence[str]) -> list[bool]:
        seen = await self._db.redis.zmscore(self._db.keys.screens, cameras) if cameras else []
        return [(at or 0) > time.time() - PRESENT_S for at in seen]

    async def _announce(self, pipeline: Any, camera: str) -> None:
        stream = self._db.keys.screen_changes
        await pipeline.xadd(stream, {"camera": camera}, maxlen=1_000).expire(stream, 600).execute()
