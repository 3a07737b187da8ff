"""Cameras, videos and photos in; hand landmarks out. Pictures never leave the machine."""

from isyarat.producers.camera.producer import run

__all__ = ["run"]
