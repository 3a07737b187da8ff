"""Alert rules: when each one fires, and what it says."""

from collections.abc import Mapping
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from isyarat.events import LABELS, Alert, Evidence, Label, Sentiment, derive_id, from_ms
from isyarat.models.companies import Company
from isyarat.processors.market import stories
from isyarat.processors.market.state import Citation, MarketState, Story, Subject, Tally
from isyarat.processors.market.votes import Vote, Window, balance, majority, size
from isyarat.processors.market.watchlists import watched
from isyarat.processors.market.wording import Wording
from isyarat.settings.market import (
    BurstRule,
    FlipRule,
    HeadlineRule,
    Rule,
    WatchlistRule,
    WindowRule,
    duration_ms,
)

MAX_CITED = 5


class Case(NamedTuple):
    """What the rules are shown. `new` is false where the headline retells a story that has already voted."""

    headline: Sentiment
    wording: Wording
    vote: Vote
    story: Story
    new: bool


class Finding(NamedTuple):
    label: Label
    reason: str
    behind: list[Story]


class RuleEvaluator:
    """One rule of the settings, with the subjects that it watches."""

    def __init__(self, rule: Rule, companies: Mapping[str, Company], longest: Window) -> None:
        self.rule = rule
        self.subjects = watched(rule, companies)
        self._cooldown = duration_ms(rule.cooldown)
        self._longest = longest

    def check(self, state: MarketState, case: Case) -> Finding | None:
        """Called for old news too, so that a flip rule knows where the majority stands."""
        rule = self.rule
        if isinstance(rule, FlipRule):
            return self._flip(rule, state, case.vote, case.story) if case.new else None
        if isinstance(rule, BurstRule):
            return self._burst(rule, state, case.vote, case.story) if case.new and case.story.live else None
        return _single(rule, case)

    def fire(self, state: MarketState, case: Case, finding: Finding) -> Alert | None:
        """The alert for a finding, unless the rule is cooling down or wants the other direction."""
        rule, headline, vote = self.rule, case.headline, case.vote
        subject = state.subject(vote.name, vote.kind)
        # Good news must not silence the bad news that follows it, so single headlines cool down by direction.
        key = rule.title if isinstance(rule, WindowRule) else f"{rule.title}\x1f{finding.label}"
        if rule.label not in (None, finding.label) or subject.quiet_until.get(key, 0) > state.now:
            return None
        subject.quiet_until[key] = state.now + self._cooldown
        at = from_ms(state.now)
        earlier = (
            _evidence(story.citation, from_ms(story.time), story.labels[vote.name])
            for story in finding.behind
            if story.citation
        )
        return Alert(
            id=derive_id("alert", rule.title, vote.name, headline.id),
            rule=rule.title,
            ticker=vote.name,
            label=finding.label,
            reason=finding.reason,
            at=at,
            headlines=[_evidence(headline, min(headline.time, at), vote.label), *islice(earlier, MAX_CITED - 1)],
            sample=headline.sample,
        )

    def _flip(self, rule: FlipRule, state: MarketState, vote: Vote, story: Story) -> Finding | None:
        subject, label = state.subjects[vote.name], vote.label
        total = (subject.tallies.get(rule.window) or Tally()).total
        if label == "neutral" or majority(total) != label or getattr(total, label) < rule.min_stories:
            return None
        before, held_at = subject.majorities.get(rule.title, (label, 0))
        subject.majorities[rule.title] = (label, state.now)
        if before == label or held_at + self._longest.length <= state.now:
            return None
        reason = (
            f"The {rule.window} majority on {vote.name} turned from {before} to {label}: "
            f"{total.positive} positive, {total.neutral} neutral, {total.negative} negative"
        )
        behind = _earlier(state, vote.name, story, rule.window)
        return Finding(label, reason, [other for other in behind if other.labels[vote.name] == label])

    def _burst(self, rule: BurstRule, state: MarketState, vote: Vote, story: Story) -> Finding | None:
        subject = state.subjects[vote.name]
        if subject.quiet_until.get(rule.title, 0) > state.now:
            return None
        behind = [other for other in _earlier(state, vote.name, story, rule.window) if other.live]
        count = len(behind) + 1
        usual = self._usual(rule, subject, state.now)
        if count < rule.min_stories or count < rule.factor * usual:
            return None
        labels = [other.labels[vote.name] for other in (story, *behind)]
        counts = ", ".join(f"{labels.count(label)} {label}" for label in reversed(LABELS))
        reason = f"{count} stories on {vote.name} within {rule.window}, where {usual:.1f} is usual: {counts}"
        return Finding(balance(labels), reason, behind)

    def _usual(self, rule: BurstRule, subject: Subject, now: int) -> float:
        """Stories in the rule's window on average, over the rest of the longest one or as much of it as was seen."""
        length = duration_ms(rule.window)
        whole, recent = subject.tallies.get(self._longest.name), subject.tallies.get(rule.window)
        before = (size(whole.total) if whole else 0) - (size(recent.total) if recent else 0)
        span = min(self._longest.length, now - subject.since) - length
        return max(before, 0) * length / max(span, length)


def _single(rule: WatchlistRule | HeadlineRule, case: Case) -> Finding | None:
    name, _, label, score, relevance = case.vote
    if label == "neutral" or abs(score) < rule.min_score or relevance < rule.min_relevance:
        return None
    if isinstance(rule, WatchlistRule):
        return Finding(
            label, f"{label.capitalize()} news on {name}, which is on the watchlist (score {score:+.2f})", []
        )
    if rule.hard_news and label == "positive" and not case.wording.is_hard_news:
        return None
    return Finding(label, f"A strongly {label} headline on {name} (score {score:+.2f})", [])


def _evidence(item: Sentiment | Citation, at: datetime, label: Label) -> Evidence:
    return Evidence(id=item.id, title=item.title, url=item.url, source=item.source, at=at, label=label)


def _earlier(state: MarketState, name: str, story: Story, window: str) -> list[Story]:
    start = state.now - duration_ms(window)
    return [other for other in stories.latest(state, name) if other is not story and other.time > start]
