"""Settings for webhooks and Telegram."""

from isyarat.infra.settings.section import Section


class DeliverySettings(Section, frozen=True, kw_only=True):
    pass
