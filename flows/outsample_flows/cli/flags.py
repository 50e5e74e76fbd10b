"""Turns the spec's described fields into a command's flags, so that each is declared once."""

from collections import Counter
from collections.abc import Callable, Collection
from inspect import Parameter, signature
from typing import Annotated, Any, TypeVar, get_args, get_origin

import typer
from typer.core import TyperCommand

from outsample.spec import Spec

Command = TypeVar("Command", bound=Callable[..., None])


class EachFlagOnce(TyperCommand):
    """Refuses two values for a flag that takes one, where Typer would keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = self.make_parser(ctx).parse_args(list(args))[2]
        for option, count in Counter(options).items():
            if count > 1 and not option.multiple and not getattr(option, "is_flag", False):
                ctx.fail(f"{option.opts[0]} is given {count} times, and takes one value.")
        return super().parse_args(ctx, args)


def with_spec_flags(command: Command, only: Collection[str] = ()) -> Command:
    """The command receives them in `**flags`, as text for the spec to validate; None if absent."""
    own = [p for p in signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
    flags = []
    for name, field in Spec.model_fields.items():
        if field.description is None or (only and name not in only):
            continue
        kind: Any = str
        if field.annotation is bool:
            kind = bool
        elif get_origin(field.annotation) is tuple:
            kind = list[str]
        numeric = {*get_args(field.annotation), field.annotation} & {int, float, str} in (
            {int},
            {float},
        )
        shown = field.default not in (None, ()) or field.default == 0
        default = f" Default: {field.default}." if shown and kind is str else ""
        option = typer.Option(
            f"--{name.replace('_', '-')}",
            help=field.description + default,
            metavar="NUMBER" if numeric else None,
        )
        annotation = Annotated[kind | None, option]
        flags.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    parameters = [*own, *flags]
    command.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def spec_from(source: str, flags: dict[str, Any]) -> Spec:
    """The spec for a data file or a TOML file, which flags override."""
    if source.lower().endswith(".toml"):
        return Spec.from_toml(source, given(flags))
    return Spec.of({"data": source, **given(flags)}, "the flags")


def given(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value not in (None, [])}
