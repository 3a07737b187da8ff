"""Settings for companies, votes and alert rules."""

from isyarat.infra.settings.section import Section


class MarketSettings(Section, frozen=True, kw_only=True):
    pass
