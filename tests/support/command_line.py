"""Parsing a command line without running it."""

from isyarat.cli.main import COMMANDS, app


def _words(argv):
    return app.meta.parse_args(argv)[1].args


def arguments(argv):
    """What the command's function would be given, defaults included."""
    given = app.parse_args(_words(argv))[1]
    given.apply_defaults()
    return given.arguments


def command_of(argv):
    arguments(argv)
    return COMMANDS[" ".join(app.parse_commands(_words(argv))[0])]
