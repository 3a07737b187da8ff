"""Settings for the web server."""

from isyarat.infra.settings.section import Section


class WebSettings(Section, frozen=True, kw_only=True):
    pass
