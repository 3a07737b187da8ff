"""Each scored headline is matched to a story, votes if the story is new, and is shown to the rules."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from isyarat.events import Alert, Counts, Event, Sentiment, Signal, Tick, derive_id, from_ms, to_ms
from isyarat.identity import headline_id
from isyarat.infra.settings.market import MarketSettings, WindowRule, duration_ms
from isyarat.models.companies import Company
from isyarat.processors.market import stories
from isyarat.processors.market.freshness import broke_at
from isyarat.processors.market.rules import Vote, Watcher
from isyarat.processors.market.state import MARKET, Citation, MarketState, Story, Subject, Tally
from isyarat.processors.market.votes import Window, majority, size
from isyarat.processors.market.wording import Wording
from isyarat.processors.stage import Batch

# Headlines that name no subject are compared with each other, under this name.
_GENERAL = ""

# A citation is kept for a day, so one that is far longer than a real headline's is cut.
_CITED_TITLE = 200
_CITED_URL = 400

Changed = dict[tuple[str, str], None]


class MarketStage:
    state_type = MarketState

    def __init__(self, settings: MarketSettings, companies: Mapping[str, Company]) -> None:
        self._companies = companies
        self._published = settings.windows
        self._min_relevance = settings.min_relevance
        self._max_age = duration_ms(settings.max_age)
        for_rules = [rule.window for rule in settings.rules if isinstance(rule, WindowRule)]
        self._windows = {name: Window(name) for name in (*settings.windows, *for_rules)}
        self._longest = max(self._windows.values(), key=lambda window: window.length)
        self._tick_every = min(60_000, *map(duration_ms, settings.windows))
        self._watchers = [Watcher(rule, companies, self._longest) for rule in settings.rules]
        self._cited = frozenset().union(*(w.subjects for w in self._watchers if isinstance(w.rule, WindowRule)))

    def step(self, batches: Sequence[Batch[Sentiment | Tick, MarketState]]) -> Sequence[Event]:
        results: list[Event] = []
        for records, state in batches:
            for event, at in records:
                state.now = max(state.now, at)
                changed = self._expire(state) if state.due is not None and state.due <= state.now else {}
                alerts = self._take(state, event, changed) if isinstance(event, Sentiment) else []
                if changed:
                    results += self._signals(state, changed)
                results += alerts
        return results

    def deadline(self, state: MarketState) -> int | None:
        # Subscribers of `sentiment` see every tick, so those that fall in one minute are asked for together.
        return None if state.due is None else -(-state.due // self._tick_every) * self._tick_every

    def _take(self, state: MarketState, headline: Sentiment, changed: Changed) -> list[Alert]:
        time = min(to_ms(headline.time), state.now)
        broke = broke_at(headline, state.now)
        live = broke is not None and state.now - broke <= self._max_age
        if not live and self._longest.leaves_at(time) <= state.now:
            return []
        if not headline.id:
            headline = replace(headline, id=headline_id(headline, headline.received_at))
        if stories.is_repeat(state, headline.id):
            return []

        named = self._named(headline)
        names = frozenset().union(*(self._companies[vote.name].words for vote in named))
        wording = Wording(headline.title, names)
        told = {vote.name: stories.find(state, vote.name, wording, vote.label, time) for vote in named}
        votes = [vote for vote in named if not told[vote.name]]
        if not votes and (named or stories.find(state, _GENERAL, wording, headline.label, time)):
            cast = []
        else:
            votes += [*self._sectors(votes), Vote(MARKET, "market", headline.label, headline.score, 1.0)]
            labels = {vote.name: vote.label for vote in votes} | ({} if named else {_GENERAL: headline.label})
            citation = None if self._cited.isdisjoint(labels) else _cite(headline)
            story = Story(broke or time, state.now, live, wording.terms, wording.signature, labels, citation)
            stories.remember(state, story)
            for vote in votes:
                self._count(state, vote, time, changed, sample=headline.sample)
            cast = [(vote, story, True) for vote in votes]
        # A second outlet may put a story more strongly than the first did.
        cast += [(vote, earlier, False) for vote in named if (earlier := told[vote.name])]

        alerts = []
        for vote, story, new in cast:
            fresh = live and story.live and state.now - story.time <= self._max_age
            for watcher in self._watchers:
                finding = vote.name in watcher.subjects and watcher.check(state, vote, story, new=new)
                if not finding or not fresh or vote.name in story.alerted:
                    continue
                state.subjects.setdefault(vote.name, Subject(vote.kind, time))
                if alert := watcher.fire(state, vote, finding, headline, time):
                    story.alerted.append(vote.name)
                    alerts.append(alert)
        return alerts

    def _named(self, headline: Sentiment) -> list[Vote]:
        """A ticker that the table lacks gets no vote, which keeps the number of subjects bounded."""
        votes = {
            mention.ticker: Vote(mention.ticker, "ticker", mention.label, mention.score, mention.relevance)
            for mention in headline.tickers
            if mention.relevance >= self._min_relevance and mention.ticker in self._companies
        }
        return list(votes.values())

    def _sectors(self, votes: list[Vote]) -> Iterator[Vote]:
        """A story has one vote in a sector, however many of its companies it names."""
        members: dict[str, list[Vote]] = {}
        for vote in votes:
            if sector := self._companies[vote.name].sector:
                members.setdefault(sector, []).append(vote)
        for sector, group in members.items():
            lead = sum((vote.label == "positive") - (vote.label == "negative") for vote in group)
            score = sum(vote.score for vote in group) / len(group)
            yield Vote(sector, "sector", "positive" if lead > 0 else "negative" if lead else "neutral", score, 1.0)

    def _count(self, state: MarketState, vote: Vote, time: int, changed: Changed, *, sample: bool) -> None:
        subject = state.subjects.get(vote.name) or state.subjects.setdefault(vote.name, Subject(vote.kind, time))
        subject.since = min(subject.since, time)
        for name, window in self._windows.items():
            leaves_at = window.leaves_at(time)
            if leaves_at > state.now:
                tally = subject.tallies.get(name) or subject.tallies.setdefault(name, Tally())
                window.add(tally, time, vote.label, vote.score)
                if sample:
                    tally.sample_until = max(tally.sample_until, leaves_at)
                state.call_at(leaves_at)
                changed[vote.name, name] = None

    def _expire(self, state: MarketState) -> Changed:
        changed: Changed = {}
        state.due = None
        stories.forget(state)
        for name, subject in list(state.subjects.items()):
            for window_name, tally in list(subject.tallies.items()):
                # The state may have been saved under settings with other windows.
                window = self._windows.get(window_name)
                if window and window.expire(tally, state.now):
                    changed[name, window_name] = None
                if window and tally.slices:
                    state.call_at(window.next_change(tally))
                else:
                    del subject.tallies[window_name]
            if subject.quiet_until:
                subject.quiet_until = {key: end for key, end in subject.quiet_until.items() if end > state.now}
                for end in subject.quiet_until.values():
                    state.call_at(end)
            if not subject.tallies and not subject.quiet_until:
                del state.subjects[name]
        if not state.subjects:
            state.seen.clear()
        return changed

    def _signals(self, state: MarketState, changed: Changed) -> Iterator[Signal]:
        # Tied to the broker's clock, revisions go on growing even if this state is lost.
        state.revision = max(state.revision + 1, state.now * 1000)
        at = from_ms(state.now)
        for name, window in changed:
            if window not in self._published:
                continue
            subject = state.subjects.get(name)
            tally = (subject and subject.tallies.get(window)) or Tally()
            total = tally.total
            yield Signal(
                id=derive_id("signal", name, window, state.revision),
                ticker=name,
                kind="market" if name == MARKET else "ticker" if name in self._companies else "sector",
                window=window,
                revision=state.revision,
                counts=Counts(total.negative, total.neutral, total.positive),
                majority=majority(total),
                mean_score=round(total.score / (size(total) or 1)) / 1000,
                at=at,
                expires_at=from_ms(self._windows[window].runs_out(tally)) if tally.slices else at,
                sample=tally.sample_until > state.now,
            )


def _cite(headline: Sentiment) -> Citation:
    url = headline.url if headline.url and len(headline.url) <= _CITED_URL else None
    return Citation(headline.id, headline.title[:_CITED_TITLE], url, headline.source)
