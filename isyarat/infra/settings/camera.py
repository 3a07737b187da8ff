"""Settings for cameras."""

from isyarat.infra.settings.section import Section


class CameraSettings(Section, frozen=True, kw_only=True):
    pass
