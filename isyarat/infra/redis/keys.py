"""The name of every Redis key. `docs/formats.md` says what each holds."""

from isyarat.errors import check_format
from isyarat.topology import RESULT_TOPICS

LAYOUT = 1


class Keys:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self.meta, self.offsets, self.clocks = self.named("meta"), self.named("offsets"), self.named("clocks")
        self.revisions = self.named("signals", "revisions")
        self.cameras = self.named("cameras")
        self.screens, self.screen_changes = self.named("web", "screens"), self.named("web", "stream")

    def named(self, *parts: str) -> str:
        return self._prefix + ":".join(parts)

    def events(self, topic: str) -> str:
        return self.named("headlines" if topic == "sentiment" else topic)

    def by_time(self, topic: str) -> str:
        return f"{self.events(topic)}:by-time"

    def by_ticker(self, ticker: str) -> str:
        return f"{self.events('sentiment')}:by-ticker:{ticker}"

    def stream(self, topic: str) -> str:
        return self.named("stream", topic)

    def mood(self, subject: str) -> str:
        return self.named("mood", subject)

    def sign(self, sign_id: str) -> str:
        return self.named("sign", sign_id)

    def history(self, camera: str) -> str:
        return self.named("signs", camera)

    def sign_in_history(self, member: bytes) -> str:
        """A history's members are `OFFSET:ID`."""
        return self.sign(member.partition(b":")[2].decode())

    def reply(self, camera: str) -> str:
        return self.named("web", "reply", camera)

    def sender(self, camera: str) -> str:
        return self.named("web", "sender", camera)

    def for_script(self) -> dict[str, object]:
        """What `write.lua` knows of the names. To a stem, it adds the subject, the id or the camera."""
        whole = {name: getattr(self, name) for name in ("meta", "offsets", "clocks", "revisions", "cameras")}
        stems = {key.__name__: key("") for key in (self.by_ticker, self.mood, self.sign, self.history)}
        by_topic = (self.events, self.by_time, self.stream)
        return whole | stems | {key.__name__: {topic: key(topic) for topic in RESULT_TOPICS} for key in by_topic}

    def check_layout(self, stored: bytes | None) -> None:
        """Takes the `layout` field of `meta`."""
        check_format(f"what Redis holds under `{self._prefix}`", int(stored or LAYOUT), LAYOUT)
