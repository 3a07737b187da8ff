"""Settings for reading signs."""

from isyarat.infra.settings.section import Section


class SignSettings(Section, frozen=True, kw_only=True):
    pass
