"""How an option and a command are declared.

An option is a field whose type is annotated with `option`, `flag`, `argument` or `python_only`.
A command is a class of such fields under `@command`. The method that does its work gets an
instance of that class.
"""

import dataclasses
import inspect
from collections.abc import Callable
from dataclasses import MISSING, dataclass
from enum import Enum
from typing import Any, NamedTuple, TypeVar, dataclass_transform, get_args

T = TypeVar("T")


class Spec(NamedTuple):
    """What is said of an option, beyond its name, type and default."""

    help: str
    metavar: str = ""  # What a terminal's help calls its value. A flag has none.
    names: tuple[str, ...] = ()  # In a terminal, where they do not follow from the field's name.
    many: bool = False  # Whether a terminal takes it several times, and gives a list.
    parse: Callable[[Any], Any] | None = None  # From what a terminal gives to Python's value.
    choices: str = ""  # The registry of its values, as `module:NAME`. It is loaded only for help.
    is_argument: bool = False
    is_in_terminal: bool = True


def option(metavar: str, help: str, *names: str, **more: Any) -> Spec:
    """An option with a value, which help calls `metavar`. `more` are further fields of `Spec`."""
    return Spec(help, metavar, names, **more)


def flag(help: str, *names: str) -> Spec:
    """A switch. One that is on by default is `--no-…` in a terminal; `help` then describes that."""
    return Spec(help, names=names)


def argument(metavar: str, help: str, **more: Any) -> Spec:
    """An option that a terminal takes by its place."""
    return Spec(help, metavar, is_argument=True, **more)


def python_only(help: str) -> Spec:
    """An option that cannot be typed in a terminal, such as a DataFrame."""
    return Spec(help, is_in_terminal=False)


class Option(NamedTuple):
    """One field of a declaration, as the front ends read it."""

    name: str
    type: Any
    default: Any  # `dataclasses.MISSING` if it must be given.
    is_keyword_only: bool
    spec: Spec

    @property
    def is_required(self) -> bool:
        """Whether it has no default."""
        return self.default is MISSING

    @property
    def meaning(self) -> str:
        """Its help, for anywhere but a terminal, where a switch that is on is `--no-…`."""
        text = self.spec.help
        return f"If false: {text[0].lower()}{text[1:]}" if self.default is True else text


def options_of(declaration: type) -> list[Option]:
    """The options of a command or a group: its own first, and then those that it inherits."""
    fields = {field.name: field for field in dataclasses.fields(declaration)}
    in_order = (name for kind in declaration.__mro__ for name in inspect.get_annotations(kind))
    found = []
    for name in dict.fromkeys(in_order):
        if field := fields.get(name):
            kind, spec = get_args(field.type)
            found.append(Option(name, kind, field.default, field.kw_only is True, spec))
    return found


def values_of(options: object, group: type) -> dict[str, Any]:
    """The values that `options` has for one of the groups that its class inherits, by name."""
    return {field.name: getattr(options, field.name) for field in dataclasses.fields(group)}


def take_group(values: dict[str, Any], group: type) -> dict[str, Any]:
    """Take a group's options out of the `values`, and give them."""
    return {each.name: values.pop(each.name) for each in options_of(group) if each.name in values}


@dataclass_transform(kw_only_default=True)
def option_group(group: type[T]) -> type[T]:
    """Declare options that several commands share, by inheriting them."""
    return dataclass(kw_only=True, eq=False, repr=False)(group)


@dataclass_transform()
def arguments(declaration: type[T]) -> type[T]:
    """Declare what a Python method takes, if that method is no command."""
    return dataclass(eq=False, repr=False)(declaration)


class Job(Enum):
    """The headings of `ngramdb --help`, in order."""

    LOOK = "Look around"
    KEEP = "Add and keep text"
    SEARCH = "Count and search"
    ASK = "Ask a language model"
    COMPARE = "Compare and clean texts"


class Subject(Enum):
    """What a command's method belongs to. In a terminal, a corpus or a model is named first."""

    STORE = "Database"
    CORPUS = "Corpus"
    MODEL = "Model"


class Access(Enum):
    """What a command does to the store."""

    NONE = "none"  # In a terminal, it works in an empty store in memory.
    READ = "read"
    WRITE = "write"
    CREATE = "create"  # It writes, and makes the store if there is none.


class Command(NamedTuple):
    """A declared command. Its `options` class has its fields and its docstring."""

    name: str
    options: type
    job: Job
    subject: Subject
    examples: tuple[str, ...]  # As typed after `ngramdb`. With none, a terminal does not have it.
    access: Access = Access.READ
    is_served: bool = False  # Whether the HTTP API has it.
    compares_methods: bool = False  # Whether it takes several smoothing methods, side by side.

    def has_option(self, name: str) -> bool:
        """Whether the declaration has a field of that name."""
        return any(field.name == name for field in dataclasses.fields(self.options))

    @property
    def method(self) -> str:
        """Its method's name. Python keeps the word `import` for itself."""
        return "import_" if self.name == "import" else self.name

    @property
    def description(self) -> str:
        """Its docstring, without the sections that are only for Python."""
        return inspect.cleandoc(self.options.__doc__ or "").partition("\n\nReturns:")[0]

    @property
    def summary(self) -> str:
        """Its docstring's first sentence."""
        return self.description.partition("\n")[0]


COMMANDS: dict[str, Command] = {}


@dataclass_transform()
def command(
    job: Job,
    subject: Subject,
    *examples: str,
    access: Access = Access.READ,
    is_served: bool = True,
    compares_methods: bool = False,
) -> Callable[[type[T]], type[T]]:
    """Declare the command that has the class's name, in lower case.

    The class's docstring is one short sentence, any further paragraphs, and then the sections
    `Returns:` and `Example:`. The example runs as a test, on the corpora `harbour` and `kitchen`.
    """

    def declare(options: type[T]) -> type[T]:
        name = options.__name__.lower()
        COMMANDS[name] = Command(
            name, options, job, subject, examples, access, is_served, compares_methods
        )
        return arguments(options)

    return declare
