"""The report's figures. Each function draws one at a width in inches."""

import io
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.optimize import linear_sum_assignment
from scipy.stats import norm

from daylong.turns import Span, Turn, by_speaker, intersect, total_duration

# Okabe and Ito's palette, which colour-blind readers can tell apart, and three more.
_COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #332288 #882255 #999933".split()  # noqa: SIM905
_GREY, _INK = "#9aa5b1", "#1d2630"
_WIDE, _NARROW = 8.0, 3.7  # inches: about a sheet of A4, and a phone
_CHARACTERS_AN_INCH, _LINE_INCHES = 12, 0.15
_STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "text.parse_math": False,  # names are text, dollar signs and all
    "svg.fonttype": "none",
    "svg.hashsalt": "daylong",  # the same figure gives the same file
}


class Drawing(NamedTuple):
    """SVG. A wide figure that is shrunk to fit a narrow window cannot be read."""

    wide: str
    narrow: str


def draw(figure: Callable[..., Figure], *arguments: object) -> Drawing:
    wide, narrow = io.StringIO(), io.StringIO()
    with rc_context(_STYLE):
        for width, text in ((_WIDE, wide), (_NARROW, narrow)):
            figure(width, *arguments).savefig(text, format="svg", metadata={"Date": None})
    return Drawing(wide.getvalue(), narrow.getvalue())


def results(width: float, summary: pd.DataFrame) -> Figure:
    """Mean DER and JER of each system, with intervals. The last row is the baseline."""
    names = [_wrap(name, 0.45 * width) for name in summary.system]
    heights = np.array([0.09 + _LINE_INCHES * len(name.splitlines()) for name in names])
    figure, panels = _panels(width, 2, 0.7 + heights.sum(), sharey=True)
    rows = heights.cumsum() - heights / 2
    colours = [*map(_colour, pd.factorize(summary.regime)[0][:-1]), _GREY]
    for axes, metric in zip(panels, ("der", "jer"), strict=True):
        axes.axvline(summary[metric].iloc[-1], color=_GREY, linestyle="--", linewidth=1)
        axes.hlines(rows, summary[f"{metric}_low"], summary[f"{metric}_high"], colours)
        axes.scatter(summary[metric], rows, 26, colours, zorder=3)
        axes.set(xlabel=f"Mean {metric.upper()} (%)", ylim=(heights.sum(), 0))
        axes.set_yticks(rows, names)
    return figure


def timeline(
    width: float, reference: Sequence[Turn], systems: Mapping[str, Sequence[Turn]], span: Span
) -> Figure:
    """The paper's Figure 2. A found speaker has the colour of the person it is scored against."""
    panels = {"Reference": reference, **systems}
    lanes = [_lanes(turns) for turns in panels.values()]
    heights = [min(len(own), 10) + 0.5 for own in lanes]
    titles = [_wrap(name, 0.65 * width) for name in panels]
    lines = sum(len(title.splitlines()) + 1 for title in titles)
    figure = Figure((width, 0.6 + 0.17 * (lines + sum(heights))))
    stack = figure.subplots(len(lanes), sharex=True, height_ratios=heights, squeeze=False)[:, 0]
    for axes, title, own in zip(stack, titles, lanes, strict=True):
        colours = _matched_colours(lanes[0], own)
        for row, (speaker, turns) in enumerate(own.items()):
            bars = [(turn.start, turn.duration) for turn in turns]
            axes.broken_barh(bars, (row - 0.4, 0.8), facecolor=colours.get(speaker, _GREY))
        named = [_shorten(speaker, 0.25 * width) for speaker in own] if len(own) <= 10 else []
        axes.set_yticks(range(len(named)), named, fontsize=8)
        axes.set(xlim=span, ylim=(max(len(own), 1) - 0.4, -0.6))
        axes.set_title(title, loc="left")
    stack[-1].set_xlabel("Time (s)")
    return figure


def der_by_speakers(width: float, der: pd.Series, clips: pd.DataFrame) -> Figure:
    """The paper's Figure 3: a dot for each clip, coloured by family."""
    figure = Figure((width, 4.4))
    axes = figure.subplots()
    index, names = pd.factorize(clips.family.fillna("family unknown"), sort=True)
    across = clips.speakers + 0.6 * ((index + 0.5) / len(names) - 0.5)
    size = 24 if len(clips) < 500 else 8
    if len(names) <= 2 * len(_COLOURS):
        for number, name in enumerate(names):
            own, marker = index == number, "o^"[number // len(_COLOURS)]
            label = _shorten(name, 1.2)
            axes.scatter(across[own], der[own], size, _colour(number), marker=marker, label=label)
    else:
        axes.scatter(across, der, size, list(map(_colour, index)))
    means = der.groupby(clips.speakers).mean()
    axes.plot(means.index, means, color=_INK, linewidth=1.2, label="mean")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Speakers in the reference", ylabel="DER (%)")
    figure.legend(loc="outside lower center", ncols=int(width / 1.6))
    return figure


def score_histogram(width: float, histogram: Mapping[str, Any]) -> Figure:
    figure = Figure((width, 3.6))
    axes = figure.subplots()
    edges, counts = np.array(histogram["edges"]), np.array(histogram["counts"])
    density = counts / max(counts.sum(), 1) / np.diff(edges)
    axes.stairs(density, edges, fill=True, color="#d5dbe1", label="pairs of windows")
    grid = np.linspace(edges[0], edges[-1], 300)
    parts = sorted(zip(*(histogram[key] for key in ("means", "variances", "weights")), strict=True))
    for number, (mean, variance, weight) in enumerate(parts):
        name = f"{('lower', 'upper')[number]} Gaussian, weight {weight:.2f}"
        curve = weight * norm.pdf(grid, mean, np.sqrt(variance))
        axes.plot(grid, curve, color=_colour(number), label=name)
    threshold = histogram["threshold"]
    axes.axvline(threshold, color=_INK, linestyle="--", label=f"threshold {threshold:.2f}")
    axes.set(xlabel="PLDA score (log-likelihood ratio)", ylabel="Density")
    figure.legend(loc="outside lower center", ncols=int(width / 3))
    return figure


def sweep(width: float, curves: pd.DataFrame, baseline: pd.Series) -> Figure:
    """DER, JER and speakers found against the threshold, a line for each regime."""
    figure, panels = _panels(width, 3, 2.4)
    names = {"der": "DER (%)", "jer": "JER (%)", "hyp_speakers": "Speakers found"}
    for axes, (column, name) in zip(panels, names.items(), strict=True):
        for number, (regime, own) in enumerate(curves.groupby("regime", sort=False)):
            label = _wrap(str(regime), 3)
            axes.plot(own.llr, own[column], ".-", color=_colour(number), label=label)
        axes.set(xlabel="Threshold (LLR)", ylabel=name)
        if column == "hyp_speakers":
            axes.axhline(baseline.ref_speakers, color=_INK, linestyle=":", label="true count")
        level = baseline[column]
        axes.axhline(level, color=_GREY, linestyle="--", label="one speaker")
    axes.set_ylim(0, min(axes.get_ylim()[1], 4 * baseline.ref_speakers))
    (handles, labels), columns = axes.get_legend_handles_labels(), int(width / 3.5)
    figure.legend(handles, labels, loc="outside upper center", ncols=columns)
    lines = sum(len(label.splitlines()) + 0.4 for label in labels)
    figure.set_figheight(figure.get_figheight() + _LINE_INCHES * lines / columns)
    return figure


def speaker_counts(width: float, systems: Mapping[str, pd.DataFrame]) -> Figure:
    """Found against true speakers; a disc's area is its number of clips."""
    figure, panels = _panels(min(width, _NARROW * len(systems)), len(systems), 3.2, sharey=True)
    for axes, (name, clips) in zip(panels, systems.items(), strict=True):
        cells = clips.groupby(["ref_speakers", "hyp_speakers"]).size().reset_index(name="clips")
        area = 260 * cells.clips / cells.clips.max()
        axes.scatter(cells.ref_speakers, cells.hyp_speakers, area, _colour(0), alpha=0.6)
        axes.axline((1, 1), slope=1, color=_GREY, linestyle="--", linewidth=1)
        axes.set_title(_wrap(name, 2.1))
        axes.set(
            xlabel="True speakers",
            ylabel="Speakers found",
            xlim=(0.4, cells.ref_speakers.max() + 0.6),
        )
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    most = max(clips[["ref_speakers", "hyp_speakers"]].max(axis=None) for clips in systems.values())
    panels[0].set_ylim(0, most + 1)
    return figure


def _panels(
    width: float, count: int, height: float, sharey: bool = False
) -> tuple[Figure, Sequence[Axes]]:
    """Return panels side by side or, in a narrow figure, one above another."""
    rows, columns = (count, 1) if width <= _NARROW else (1, count)
    figure = Figure((width, rows * height))
    return figure, [*figure.subplots(rows, columns, sharey=sharey, squeeze=False).flat]


def _wrap(name: str, inches: float) -> str:
    """Break a name into lines, after its underscores too."""
    spaced = name.replace("_", "_\t")
    lines = textwrap.wrap(
        spaced, int(inches * _CHARACTERS_AN_INCH), expand_tabs=False, replace_whitespace=False
    )
    return "\n".join(lines).replace("\t", "")


def _shorten(name: str, inches: float) -> str:
    """Keep the end of a long id, which is where ids differ."""
    most = int(inches * _CHARACTERS_AN_INCH)
    return name if len(name) <= most else f"…{name[1 - most :]}"


def _colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def _lanes(turns: Sequence[Turn]) -> dict[str, list[Turn]]:
    return by_speaker(sorted(turns, key=lambda turn: turn.start))


def _matched_colours(people: dict[str, list[Turn]], found: dict[str, list[Turn]]) -> dict[str, str]:
    shared = np.array(
        [[total_duration(intersect(a, b)) for b in found.values()] for a in people.values()]
    )
    pairs = zip(*linear_sum_assignment(shared, maximize=True), strict=True)
    return {list(found)[j]: _colour(i) for i, j in pairs if shared[i, j] > 0}
