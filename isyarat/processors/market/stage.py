"""Each scored headline is matched to a story, votes if the story is new, and is shown to the rules."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from operator import attrgetter

from msgspec.structs import replace

from isyarat.events import Alert, Counts, Event, Sentiment, Signal, Tick, derive_id, from_ms, to_ms
from isyarat.identity import headline_id
from isyarat.models.companies import Company
from isyarat.processors.market import stories
from isyarat.processors.market.freshness import broke_at
from isyarat.processors.market.rules import Case, RuleEvaluator
from isyarat.processors.market.state import MARKET, Citation, Kind, MarketState, Story, Tally
from isyarat.processors.market.votes import Vote, Window, balance, majority, size
from isyarat.processors.market.wording import Wording
from isyarat.processors.stage import Batch
from isyarat.settings.market import MarketSettings, WindowRule, duration_ms

# Headlines that name no subject are compared with each other, under this name.
_GENERAL = ""

# A citation is kept for a day, so one that is far longer than a real headline's is cut.
_CITED_ID = 64
_CITED_TITLE = 200
_CITED_URL = 400

_DAY_MS = 86_400_000
_WIB_MS = 7 * 3_600_000

# The subjects and windows whose votes one record has changed, in order.
Changed = dict[tuple[str, str], Kind]


class MarketStage:
    state_type = MarketState

    def __init__(self, settings: MarketSettings, companies: Mapping[str, Company]) -> None:
        self._companies = companies
        self._words_of = cache(lambda ticker: companies[ticker].words)
        self._published = settings.windows
        self._min_relevance = settings.min_relevance
        self._max_age = duration_ms(settings.max_age)
        for_rules = [rule.window for rule in settings.all_rules if isinstance(rule, WindowRule)]
        self._windows = {name: Window(name) for name in (*settings.windows, *for_rules)}
        self._longest = max(self._windows.values(), key=lambda window: window.length)
        self._tick_every = min(60_000, *map(duration_ms, settings.windows))
        self._evaluators = [RuleEvaluator(rule, companies, self._longest) for rule in settings.all_rules]
        self._cited = frozenset().union(*(w.subjects for w in self._evaluators if isinstance(w.rule, WindowRule)))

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
        if headline.off_topic or (not live and self._longest.leaves_at(time) <= state.now):
            return []
        if not headline.id:
            headline = replace(headline, id=headline_id(headline, headline.received_at))
        if stories.is_repeat(state, headline.id):
            return []

        # 1. For each subject, the story that this headline retells, if any.
        named = self._named(headline)
        names = frozenset().union(*(self._words_of(vote.name) for vote in named))
        wording = Wording(headline.title, names, day=(time + _WIB_MS) // _DAY_MS)
        told_at = broke or time
        told = {vote.name: stories.find(state, vote.name, wording, vote.label, told_at) for vote in named}
        votes = [vote for vote in named if not told[vote.name]]

        # 2. A new story votes: on the subjects that it is new to, on their sectors and on the market.
        cases = []
        if votes or not (named or stories.find(state, _GENERAL, wording, headline.label, told_at)):
            votes += [*self._sectors(votes), Vote(MARKET, "market", headline.label, headline.score)]
            labels = {vote.name: vote.label for vote in votes} | ({} if named else {_GENERAL: headline.label})
            citation = None if self._cited.isdisjoint(labels) else _cite(headline)
            story = Story(told_at, state.now, live, wording.terms, wording.signature, labels, citation)
            stories.remember(state, story)
            for vote in votes:
                self._count(state, vote, time, changed, sample=headline.sample)
                cases.append(Case(headline, wording, vote, story, new=True))

        # 3. The rules see retellings too: a second outlet may put a story more strongly than the first did.
        cases += [Case(headline, wording, vote, earlier, new=False) for vote in named if (earlier := told[vote.name])]
        return [alert for case in cases if (alert := self._judge(state, case, live=live))]

    def _judge(self, state: MarketState, case: Case, *, live: bool) -> Alert | None:
        """A story raises one alert on a subject, from the first rule that fires."""
        name, story = case.vote.name, case.story
        fresh = live and story.live and state.now - story.time <= self._max_age
        alert = None
        for evaluator in self._evaluators:
            finding = name in evaluator.subjects and evaluator.check(state, case)
            if finding and fresh and name not in story.alerted and (alert := evaluator.fire(state, case, finding)):
                story.alerted.append(name)
        return alert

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
            score = sum(vote.score for vote in group) / len(group)
            yield Vote(sector, "sector", balance([vote.label for vote in group]), score)

    def _count(self, state: MarketState, vote: Vote, time: int, changed: Changed, *, sample: bool) -> None:
        subject = state.subject(vote.name, vote.kind)
        subject.since = min(subject.since, time)
        for name, window in self._windows.items():
            leaves_at = window.leaves_at(time)
            if leaves_at > state.now:
                tally = subject.tallies.get(name) or subject.tallies.setdefault(name, Tally())
                window.add(tally, time, vote.label, vote.score)
                if sample:
                    tally.sample_until = max(tally.sample_until, leaves_at)
                subject.due = min(subject.due, leaves_at)
                state.call_at(leaves_at)
                changed[vote.name, name] = vote.kind

    def _expire(self, state: MarketState) -> Changed:
        changed: Changed = {}
        stories.forget(state)
        for subject_name in [name for name, subject in state.subjects.items() if subject.due <= state.now]:
            self._move_on(state, subject_name, changed)
        state.due = min(map(attrgetter("due"), state.subjects.values()), default=None)
        if state.stories:
            state.call_at(state.stories[-1].arrived + stories.KEPT_FOR)
        elif not state.subjects:
            state.seen.clear()
            state.seen_set.clear()
        return changed

    def _move_on(self, state: MarketState, name: str, changed: Changed) -> None:
        subject, dues = state.subjects[name], []
        for window_name, tally in list(subject.tallies.items()):
            # The state may have been saved under settings with other windows.
            window = self._windows.get(window_name)
            if window and window.expire(tally, state.now):
                changed[name, window_name] = subject.kind
            if window and tally.slices:
                dues.append(window.next_change(tally))
            else:
                del subject.tallies[window_name]
        subject.due = min(dues) if dues else max(subject.quiet_until.values(), default=0)
        if subject.due <= state.now:
            del state.subjects[name]

    def _signals(self, state: MarketState, changed: Changed) -> Iterator[Signal]:
        # Tied to the broker's clock, revisions go on growing even if this state is lost.
        state.revision = max(state.revision + 1, state.now * 1000)
        at = from_ms(state.now)
        for (name, window), kind in changed.items():
            if window not in self._published:
                continue
            subject = state.subjects.get(name)
            tally = (subject and subject.tallies.get(window)) or Tally()
            total = tally.total
            yield Signal(
                id=derive_id("signal", name, window, state.revision),
                ticker=name,
                kind=kind,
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
    return Citation(headline.id[:_CITED_ID], headline.title[:_CITED_TITLE], url, headline.source)
