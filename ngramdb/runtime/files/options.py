"""The options under which a file is read, which travel with it as `File.options`."""

from dataclasses import dataclass, fields

from ngramdb.commands.groups import InputOptions


@dataclass(kw_only=True)
class SourceOptions(InputOptions):
    """All that a reader may need: the declared `InputOptions`, and the order of `dates`.

    A field that is added to `FileOptions` or `InputOptions` reaches every reader through this.
    """

    dates: str | None = None

    @staticmethod
    def of(command: object) -> "SourceOptions":
        """Those that a `command`'s arguments have, with defaults for the rest."""
        names = [field.name for field in fields(SourceOptions) if hasattr(command, field.name)]
        return SourceOptions(**{name: getattr(command, name) for name in names})
