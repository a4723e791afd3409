"""In plain words: how good is a model, and what should be done next."""

from typing import NamedTuple, Self

import numpy as np

from eigenview.core.axes import ANGLES
from eigenview.core.errors import listed
from eigenview.evaluation.scores import Evaluation
from eigenview.model.model import Model


class Verdict(NamedTuple):
    """A headline, the facts behind it, and steps in order of worth."""

    headline: str
    facts: list[str]
    steps: list[str]

    @classmethod
    def of(cls, model: Model, scores: Evaluation | None) -> Self:
        """From the model's advice and, if there was a test, its scores."""
        facts = [
            f"It knows {len(model.objects)} object(s), from {len(model.record.labels)} view(s)."
        ]
        if scores is None or not scores.views:
            for axis in model.axes:
                if errors := [each[axis] for each in model.advice.errors.values() if axis in each]:
                    facts.append(
                        f"Expect a {axis} error of about {_amount(axis, np.median(errors))}."
                    )
            test = "Take new pictures of the objects, and give them to eigenview report as a test."
            return cls(
                "This model has not been tested on new views of its objects.",
                facts + _strangers(scores),
                [test, *_advice(model)],
            )

        named, ok = scores.named or 0, scores.statuses.get("ok", 0) / scores.views
        facts.append(
            f"Of {scores.views} test views, {named:.1%} got the right name and "
            f"{scores.misnamed:.1%} a wrong one; {ok:.1%} were safe to act on."
        )
        facts += [
            f"The mean {axis} error is {_amount(axis, each.mean)}, "
            f"and the 90% intervals held {each.coverage:.0%} of the time."
            for axis, each in scores.errors_in_period.items()
        ]
        if scores.faults and scores.faults.misses is not None:
            facts.append(
                f'Of {scores.faults.faulty} faulty parts, {scores.faults.misses:.1%} were "ok".'
            )
        headline, steps = "This model did well on these pictures.", []
        if named < 0.95:
            headline = "This model misses too many of its own objects."
            steps.append(
                "Learn under the test's light and backdrop, add views, or run eigenview tune."
            )
        if (scores.misnamed or 0) > 0.002 or (scores.strangers_named or 0) > 0.05:
            headline = "This model gives wrong names. Do not act on it yet."
            steps.insert(
                0, "Learn the look-alikes too, or run eigenview tune with those strangers."
            )
        if scores.faults and scores.faults.misses:
            headline = "This model passes faulty parts. Do not act on it yet."
            steps.insert(0, "Learn more good parts with --fixed, or run eigenview tune --faulty.")
        if any(each.coverage < 0.8 for each in scores.errors_in_period.values()):
            steps.append("The error bars are too narrow for these pictures: run eigenview tune.")
        if not scores.strangers:
            steps.append("Add pictures of things that it should not know to the test.")
        return cls(
            headline, facts + _strangers(scores), steps + _advice(model) or ["Nothing is needed."]
        )


def _amount(axis: str, value: float) -> str:
    return f"{value:.2f}{'°' * (axis in ANGLES)}"


def _strangers(scores: Evaluation | None) -> list[str]:
    if scores is None or not scores.strangers:
        return []
    return [f"Of {scores.strangers} views of strangers, {scores.strangers_named:.1%} got a name."]


def _advice(model: Model) -> list[str]:
    advice, steps = model.advice, []
    if advice.sparse:
        names = list(dict.fromkeys(each.object for each in advice.sparse))
        steps.append(f"Add views of {listed(names)}: eigenview info says at which angles.")
    if advice.alike:
        steps.append(
            f"Expect doubt between {listed([' and '.join(pair) for pair in advice.alike], 4)}."
        )
    if advice.likely_symmetric:
        steps.append(
            f"If they are symmetric, say so with eigenview symmetry: "
            f"{listed(list(advice.likely_symmetric))}."
        )
    if model.record.left_out:
        steps.append(
            f"Take these spoiled views again: "
            f"{listed([each.source for each in model.record.left_out])}."
        )
    return steps
