"""Rules as text and as HTML, cut down to what a person can read."""

from __future__ import annotations

import math
from html import escape
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fisplug.reading.sets import Term
from fisplug.reading.view import one_line

if TYPE_CHECKING:
    from fisplug.reading.rules import FittedRule, Rules

MAX_RULES, MAX_TERMS, MAX_OUTPUTS = 30, 5, 10


class Sketch(NamedTuple):
    title: str
    conditions: list[str]
    conclusions: list[str]


def text(rules: Rules, max_rules: int | None, max_terms: int | None) -> str:
    shown, rest = _widest(rules, max_rules)
    blocks = (rule_text(sketch(rule, max_terms)) for rule in shown)
    return "\n\n".join([_heading(rules), *blocks, *rest])


def rule_text(rule: Sketch) -> str:
    lines = [f"  {'AND ' if i else 'IF  '} {line}" for i, line in enumerate(rule.conditions)]
    lines += [f"  {'    ' if i else 'THEN'} {line}" for i, line in enumerate(rule.conclusions)]
    return "\n".join([rule.title, *lines])


def html(rules: Rules) -> str:
    def cell(lines: list[str], joint: str) -> str:
        return f'<td style="text-align: left">{joint.join(map(_escaped, lines))}</td>'

    shown, rest = _widest(rules, MAX_RULES)
    rows = "".join(
        f"<tr><th>{title}</th>{cell(conditions, '<br><b>AND</b> ')}{cell(conclusions, '<br>')}</tr>"
        for title, conditions, conclusions in (sketch(rule, MAX_TERMS) for rule in shown)
    )
    return (
        f'<table class="tex2jax_ignore mathjax_ignore">'
        f"<caption>{_escaped(_heading(rules))}</caption>"
        f"<tr><th></th><th>IF</th><th>THEN</th></tr>{rows}</table>{''.join(rest)}"
    )


def _escaped(line: str) -> str:
    # Notebooks typeset what lies between two dollar signs, unless each has an element to itself.
    return escape(line).replace("$", "<span>$</span>")


def _heading(rules: Rules) -> str:
    membership, count = rules.view.progress.model.network.membership, len(rules)
    parts = f"sets {membership}, AND {rules.tnorm}, weights {rules.defuzzifier}"
    return f"{count:,} rule{'s' * (count != 1)}: {one_line(parts)}"


def _widest(rules: Rules, count: int | None) -> tuple[list[FittedRule], list[str]]:
    """The rules to show, in their own order, and a line on the others."""
    coverage = rules.view.progress.history.coverage
    order = np.argsort(-np.nan_to_num(coverage), kind="stable")
    shown, rest = [rules[int(i)] for i in np.sort(order[:count])], order[len(order[:count]) :]
    share = "" if np.isnan(coverage).any() else f", with {coverage[rest].sum():.0%} of the coverage"
    return shown, [f"... and {len(rest):,} more rules{share}"] * bool(len(rest))


def sketch(rule: FittedRule, max_terms: int | None) -> Sketch:
    sets, view = rule.rules.sets, rule.rules.view
    deviations, places = view.progress.model.stats.deviation, sets.places_of_rule(rule.index)
    shown = places
    if max_terms is not None and len(places) > max_terms:
        # The features that do most to tell the rules apart, or failing that the most of all.
        overall, by_weights = view.sensitivity.effects
        scores = (by_weights + 1e-9 * overall)[[sets.column(*place) for place in places]]
        shown = [places[i] for i in np.argsort(-scores, kind="stable")[:max_terms]]
    terms = (sets.term(*place) for place in shown)
    conditions = [_condition(term, deviations[term.column]) for term in terms] or ["anything"]
    conditions += _more(len(places) - len(shown), "condition")

    outputs = np.arange(len(rule.intercepts))
    if max_terms is not None and len(outputs) > MAX_OUTPUTS:
        outputs = np.sort(np.argsort(-rule.rules.linear.intercepts[rule.index])[:MAX_OUTPUTS])
    conclusions = [_conclusion(rule, int(output), max_terms) for output in outputs]
    conclusions += _more(len(rule.intercepts) - len(outputs), "output")
    notes = [f"coverage {100 * rule.coverage:.3g}%"] * (not math.isnan(rule.coverage))
    notes += [f"weight {rule.weight:g}"] * (rule.weight != 1)
    return Sketch(
        f"Rule {rule.index}" + f" ({', '.join(notes)})" * bool(notes), conditions, conclusions
    )


def _condition(term: Term, deviation: float) -> str:
    params = term.params or {"center": term.center, "width": term.width}
    numbers = (
        f"{name} {_place(value, deviation) if name == 'center' else _size(value, deviation)}"
        for name, value in params.items()
        if np.ndim(value) == 0
    )
    return f"{one_line(term.feature)} is {one_line(term.label)} ({', '.join(numbers)})"


def _conclusion(rule: FittedRule, output: int, max_terms: int | None) -> str:
    view = rule.rules.view
    model, name = view.progress.model, one_line(view.output_names[output])
    parts = [f"{name} = {_place(rule.intercepts[output], view.target_scaler.unit[output])}"]
    if rule.slopes is None:
        return f"{parts[0]} at the means, and elsewhere as {model.network.consequent} has it"
    slopes, stats = rule.slopes[output], model.stats
    order = np.argsort(-np.abs(slopes) * stats.deviation, kind="stable")[: np.count_nonzero(slopes)]
    for column in order[:max_terms]:
        feature = one_line(view.feature_names[column])
        mean = stats.mean[column]
        slope = slopes[column]
        place = _place(abs(mean), stats.deviation[column])
        centered = feature if place == "0" else f"{feature} {'+' if mean < 0 else '-'} {place}"
        parts.append(f"{'-' if slope < 0 else '+'} {abs(slope):.3g} ({centered})")
    return " ".join(
        parts + [f"+ {more}" for more in _more(len(order) - len(order[:max_terms]), "term")]
    )


def _more(count: int, what: str) -> list[str]:
    return [f"{count:,} more {what}{'s' * (count != 1)}"] * bool(count)


def _size(value: float, spread: float) -> str:
    return f"{value:.3g}" if abs(value) > 1e-9 * min(spread, 1) else "0"


def _place(value: float, spread: float) -> str:
    """With digits down to a hundredth of the spread, however far from zero the value lies."""
    if not math.isfinite(value):
        return str(value)
    last = math.floor(math.log10(spread)) - 2
    value = round(float(value), -last) + 0.0
    return f"{value:.15g}"
