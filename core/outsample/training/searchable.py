"""The triples that a spec allows on a table."""

import warnings
from collections.abc import Sequence

from outsample.api import HypothesisClass, Loss, Optimizer
from outsample.data.dataset import ProblemSpec, TrainingSet
from outsample.errors import InputError, listed
from outsample.model.encoding import encoders_for
from outsample.registry import Registry
from outsample.spec import Spec
from outsample.training.triples import Triple, valid_triples


def misfit(hypothesis: HypothesisClass, problem: ProblemSpec) -> str | None:
    if problem.task.outcome not in hypothesis.outcomes:
        return f"it does not predict a {problem.task.outcome}"
    if hypothesis.column_kind and not problem.schema.names(hypothesis.column_kind):
        return f"the data has no {hypothesis.column_kind} column"
    return None


def searchable(
    development: TrainingSet, spec: Spec, registry: Registry
) -> tuple[list[Triple], list[str]]:
    """The triples that the spec allows on this data, the likeliest training losses first; and a
    sentence on any classes that its constraints leave out.

    Raises InputError if a part that the user named can be in none of them.
    """
    shape = development.shape

    def objection(hypothesis: HypothesisClass) -> str | None:
        if reason := misfit(hypothesis, development.problem):
            return reason
        try:
            for start in hypothesis.starts(shape):
                hypothesis.configured(start.parameters).seconds(shape)
            hypothesis.seconds(shape), hypothesis.offers(development.problem.loss)
            return hypothesis.unsuited(shape)
        except Exception as error:
            reason = f"sizing up the table raised {error!r}"
            warnings.warn(f'Skipped the class "{hypothesis.name}": {reason}', stacklevel=2)
            return reason

    classes = [registry.get(HypothesisClass, n) for n in spec.hypothesis]
    for hypothesis in classes:
        if reason := objection(hypothesis):
            raise InputError(f'The hypothesis class "{hypothesis.name}" cannot be used: {reason}.')
        hypothesis.prepare()
    encoders_for(development.problem.schema, registry, spec.encoder)
    usual = (each for each in registry.all(HypothesisClass) if shape.starts.get(each.name, True))
    classes = classes or [each for each in usual if not objection(each)]
    classes, remarks = _constrained(classes) if development.problem.constraints else (classes, [])
    optimizers = [registry.get(Optimizer, name) for name in spec.optimizer]
    optimizers = optimizers or registry.all(Optimizer)
    losses = _training_losses(development, spec, registry)
    triples = valid_triples(classes, losses, optimizers)

    for hypothesis in classes if spec.hypothesis else ():
        if not any(triple.hypothesis is hypothesis for triple in triples):
            raise _mismatch([hypothesis], losses, optimizers)
    for optimizer in optimizers if spec.optimizer else ():
        if not any(triple.optimizer is optimizer for triple in triples):
            raise _mismatch(classes, losses, [optimizer])
    for loss in losses if spec.training_loss else ():
        if not any(triple.loss is loss for triple in triples):
            raise _mismatch(classes, [loss], optimizers)
    if not triples:
        name = development.problem.task.name
        raise InputError(f"No installed hypothesis class can learn {name} from this data.")
    return triples, remarks


def _constrained(classes: Sequence[HypothesisClass]) -> tuple[list[HypothesisClass], list[str]]:
    forms = [hypothesis.constrained() for hypothesis in classes]
    unable = [each.name for each, form in zip(classes, forms, strict=True) if form is None]
    names = listed(dict.fromkeys(unable))
    if unable and len(unable) == len(classes):
        raise InputError(
            f"{names} cannot keep --increasing or --decreasing. Name another --hypothesis, or none."
        )
    remarks = [f"Left out {names}, which cannot keep the constraints."] * bool(unable)
    return [form for form in forms if form is not None], remarks


def _training_losses(development: TrainingSet, spec: Spec, registry: Registry) -> list[Loss | None]:
    problem, truth = development.problem, development.rows.truth

    def admit(loss: Loss) -> Loss:
        if loss.outcome != problem.task.outcome:
            raise InputError(
                f'The training loss "{loss.name}" judges a {loss.outcome}, but '
                f"{problem.task.name} predicts a {problem.task.outcome}."
            )
        if loss.task not in (None, problem.task.name):
            raise InputError(f'The training loss "{loss.name}" is only for {loss.task}.')
        if not set(loss.reads) <= set(truth.columns):
            raise InputError(f'The training loss "{loss}" reads a column that --loss does not.')
        loss.check(truth)
        return loss

    if spec.training_loss:
        named = [
            problem.loss if name == problem.loss.name else registry.get(Loss, name)
            for name in spec.training_loss
        ]
        return [admit(loss) for loss in named]
    if (own := problem.task.surrogates(problem.loss)) is not None:
        return [problem.loss, *(each for each in own if each.name != problem.loss.name), None]
    default = registry.get(Loss, problem.task.default_loss)
    losses = {problem.loss.name: problem.loss}
    for surrogate in (default, *registry.all(Loss)):
        try:
            if surrogate.differentiable and surrogate.surrogate:
                losses.setdefault(surrogate.name, admit(surrogate))
        except InputError:
            continue
    return [*losses.values(), None]


def _mismatch(
    classes: Sequence[HypothesisClass],
    losses: Sequence[Loss | None],
    optimizers: Sequence[Optimizer],
) -> InputError:
    under = f" under {losses[0].name}" if len(losses) == 1 and losses[0] else ""
    lines = ["That class, training loss and optimizer cannot work together."]
    if len(optimizers) <= 3:
        lines += [f"  {optimizer.name} needs {optimizer.needs}." for optimizer in optimizers]
    for hypothesis in classes:
        offers = sorted({offer for loss in losses for offer in hypothesis.offers(loss)})
        line = f"  {hypothesis.name}{under} offers {', '.join(offers) or 'nothing'}"
        if not offers and hypothesis.own_loss:
            line += f": it takes no training loss (its own is {hypothesis.own_loss})"
        lines.append(f"{line}.")
    if len(losses) == 1 and losses[0] and not losses[0].differentiable:
        lines.append(f"  {losses[0].name} has no gradient.")
    return InputError("\n".join([*lines, "`outsample plugins` shows the valid triples."]))
