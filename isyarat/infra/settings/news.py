"""Settings for news sources."""

from isyarat.infra.settings.section import Section


class NewsSettings(Section, frozen=True, kw_only=True):
    pass
