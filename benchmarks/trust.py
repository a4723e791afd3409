"""Whether "unknown", the error bars and the confidence can be believed."""

from itertools import pairwise

import numpy as np

from benchmarks.common import around, header, row, sides


def strangers():
    """Some objects are learned, and the others play the stranger. Ten random draws each."""
    header(
        "Split",
        "Objects learned",
        "Known views named: mean, worst",
        "Strangers named: mean, worst",
        "Misnamed",
    )
    answers = []
    for name, count in [
        *(("coil100-36", n) for n in (50, 5, 1)),
        ("coil100-8", 50),
        ("coil100-8", 1),
        ("cars", 3),
        ("cars", 1),
    ]:
        learn, test = sides(name)
        draws = []
        for seed in range(10):
            chosen = np.random.default_rng(seed).choice(
                np.unique(learn.objects), count, replace=False
            )
            scores = test.evaluate(learn.where(np.isin(learn.objects, chosen)).learn())
            draws.append((scores.named, scores.strangers_named, scores.misnamed))
            if count == 50:
                answers += [
                    (m.confidence, m.nearest == truth) for _, truth, _, m, *_ in scores.outcomes
                ]
        named, false, wrong = np.transpose(draws)
        row(
            f"`{name}`",
            count,
            f"{named.mean():.2%}, {named.min():.2%}",
            f"{false.mean():.2%}, {false.max():.2%}",
            f"{wrong.mean():.2%}",
        )

    print("\nConfidence against truth, over the draws of 50 objects, where half are strangers:\n")
    header("Confidence", "Views", "Mean confidence", "`nearest` is right")
    confidence, right = np.transpose(answers)
    for low, high in pairwise((0, 0.05, 0.3, 0.7, 0.95, 1)):
        within = (confidence > low) & (confidence <= high)
        row(
            f"{low} to {high}",
            within.sum(),
            f"{confidence[within].mean():.1%}",
            f"{right[within].mean():.1%}",
        )


def intervals():
    """How often the 90% interval of the pose holds the truth."""
    header(
        "Split",
        "Held",
        "Held, hardest third of objects",
        "Median half-width",
        'Status "ok"',
        '"ok" but misnamed or 20° off',
    )
    for name in ("coil100-36", "coil100-18", "coil100-8", "coil20-36", "coil20-raw-36", "cars"):
        learn, test = sides(name)
        row(f"`{name}`", *interval_figures(test.evaluate(learn.learn()).outcomes))


def interval_figures(outcomes):
    objects = np.array([each.object for each in outcomes])
    right = objects == [each.match.nearest for each in outcomes]
    ok = np.array([each.match.status == "ok" for each in outcomes])
    errors = np.array([around(each.match.pose, each.parameters["pose"]) for each in outcomes])
    widths = np.array([each.match.uncertainty["pose"] for each in outcomes])
    means = {name: errors[right & (objects == name)].mean() for name in set(objects[right])}
    hard = np.isin(objects, sorted(means, key=means.get)[2 * len(means) // 3 :])
    held = errors <= widths
    return (
        f"{held[right].mean():.1%}",
        f"{held[right & hard].mean():.1%}",
        f"{np.median(widths[right]):.2f}°",
        f"{ok.mean():.1%}",
        f"{np.sum(ok & (~right | (errors > 20)))} of {len(ok)}",
    )
