"""A methods paragraph, written from what the sessions and the settings say."""

from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.metadata import version

import pandas as pd

from gazeway.analysis.edits.tally import edit_sentences
from gazeway.analysis.study.contrasts import PAIRED, WELCH
from gazeway.analysis.study.inclusion import Entry
from gazeway.analysis.study.run import StudyResults
from gazeway.analysis.tables.choices import CASCADE_BIN_MS
from gazeway.core.text import counted, with_and
from gazeway.exports.contrast_text import tests_made
from gazeway.exports.figures import SIGMA_DEG
from gazeway.exports.report_tables import validation_errors_deg
from gazeway.fixations.methods import DETECTORS
from gazeway.matching.methods import MATCHERS
from gazeway.sessions.model import Header

_KIEFER = "Kiefer and Giannopoulos (2012)"
_ISHIKAWA = "Ishikawa (2013)"
_HOLM, _SHIMOJO = "Holm (1979)", "Shimojo et al. (2003)"
# By how the text cites them.
REFERENCES = {
    _KIEFER: "Kiefer, P., and Giannopoulos, I. (2012). Gaze map matching: mapping eye tracking data to "
    "geographic vector features. Proceedings of ACM SIGSPATIAL GIS ’12.",
    _ISHIKAWA: "Ishikawa, E. (2013). Modeling semantic aspects of gaze behavior while catalog browsing. "
    "Proceedings of the 15th ACM International Conference on Multimodal Interaction. "
    "doi:10.1145/2522848.2532197",
    _HOLM: "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
    "Journal of Statistics, 6(2), 65–70.",
    _SHIMOJO: "Shimojo, S., Simion, C., Shimojo, E., and Scheier, C. (2003). Gaze bias both reflects and "
    "influences preference. Nature Neuroscience, 6(12), 1317–1322. doi:10.1038/nn1150",
}
# Each is filled with its own parameters. A method that is not here is described by its title and values.
METHOD_TEXTS = {
    "adaptive": "a noise-adaptive detector (noise factor {noise_factor:g}, smallest saccade "
    "{min_saccade_deg:g}°, shortest fixation {min_duration_ms:g} ms, gaps bridged up to {max_gap_ms:g} ms)",
    "box": f"the box method of {_KIEFER}, with a square of {{size_px:g}} px for {{duration_ms:g}} ms",
    "closest": f"the closest-line method of {_KIEFER}, with a radius of {{radius_px:g}} px",
    "window": f"the sliding-window method of {_KIEFER}, with a radius of {{radius_px:g}} px and "
    "{neighbours} neighbours on each side",
    "hmm": f"the hidden Markov model of {_KIEFER}, with σ = {{sigma_px:g}} px, a radius of "
    "{radius_px:g} px and transition weights of {same_weight:g}, {adjacent_weight:g}, "
    "{one_between_weight:g} and {other_weight:g}",
    "route": "Gazeway’s route matcher, which estimates the path along the road network together with the "
    "tracker’s error and the participant’s scatter and stride, from all of that participant’s trials, "
    "validations and clicks",
    "nearest": "Gazeway’s nearest-feature matcher, which takes the likeliest feature within {radius_deg:g}°",
}


def methods_text(results: StudyResults) -> list[str]:
    """Paragraphs on recording, analysis and statistics, of the sessions with an included trial."""
    entries = results.inclusion.counting_entries or results.inclusion.entries
    recording = [*_apparatus(results, entries), *_validations(results, entries), *_exclusions(results)]
    return list(filter(None, map(" ".join, [recording, _analysis(results, entries), _statistics(results)])))


def _each_kind(texts: Iterable[str]) -> str:
    """With how many sessions had each, if they differ."""
    kinds = Counter(texts)
    if len(kinds) == 1:
        return next(iter(kinds))
    return with_and(f"{text} [{counted(count, 'session')}]" for text, count in kinds.items())


def _tracker(header: Header) -> str:
    tracker = header.tracker
    text = f"the {'head-mounted ' * header.head_mounted}tracker “{tracker.name}”"
    text += f" at {tracker.rate_hz:.0f} Hz" if tracker.rate_hz else ""
    return text + (f" (imported from {header.imported_from})" if header.imported_from else "")


def _screen(header: Header) -> str:
    screen = header.screen
    return (
        f"a screen of {screen.width_px} × {screen.height_px} px ({screen.width_mm:.0f} × "
        f"{screen.height_mm:.0f} mm) at {screen.distance_mm:.0f} mm, where 1° is {screen.px_per_deg:.0f} px"
    )


def _apparatus(results: StudyResults, entries: list[Entry]) -> Iterator[str]:
    headers = [each.header for each in entries]
    people = counted(
        len(results.inclusion.grid), "simulated participant" if results.simulated else "participant"
    )
    if results.simulated:
        yield "All gaze in this study is simulated; no person took part."
    yield f"The gaze of {people} was recorded with {_each_kind(map(_tracker, headers))}."
    yield f"Stimuli were shown on {_each_kind(map(_screen, headers))}."
    if any(header.head_mounted for header in headers):
        yield "Head-mounted gaze was mapped to the screen through markers in the scene camera’s picture."


def _mean_deg(values: "pd.Series[float]") -> str:
    values = values.dropna()
    return f"{values.mean():.2f}°" + (f" (SD {values.std():.2f}°)" if len(values) > 1 else "")


def _validations(results: StudyResults, entries: list[Entry]) -> Iterator[str]:
    every = [row for each in entries for row in each.validations]
    # No trial follows the closing validation.
    if fitted := [row for row in every if row["correction"] != "none" and row["kind"] != "after"]:
        kinds = " or ".join(sorted({str(row["correction"]) for row in fitted}))
        yield (
            f"A correction ({kinds}) was fitted to {counted(len(fitted), 'validation')} and applied to "
            "the gaze that followed."
        )
    elif every:
        yield "No correction was applied."
    if (errors_deg := validation_errors_deg(results.inclusion)).empty:
        yield "No included trial has a validation beside it, so accuracy is not reported."
        return
    yield (
        f"The validation error was {_mean_deg(errors_deg)} over {counted(len(errors_deg), 'participant')}: "
        "for each included trial, the worse of the validations before and after it"
        + ", with the correction applied to targets that it was not fitted to" * bool(fitted)
        + "."
    )
    # A check between trials has one target, which says nothing of the screen.
    grids = (row for row in every if row["decision"] == "accepted" and row["kind"] != "between")
    if len(precision_deg := pd.Series([row["rms_s2s_deg"] for row in grids], dtype=float).dropna()):
        yield (
            f"The RMS sample-to-sample precision was {_mean_deg(precision_deg)} over "
            f"{counted(len(precision_deg), 'accepted validation')}."
        )


def _statistics(results: StudyResults) -> Iterator[str]:
    findings = results.findings
    if len(findings.summary) and (kept := int((~findings.summary["included"]).sum())):
        yield f"The responses of the {counted(kept, 'trial')} excluded for poor gaze were kept."
    if len(contrasts := findings.contrasts.dropna(subset="p_value")):
        ways = {PAIRED: "paired t-tests (effect size dz)", WELCH: "Welch’s t-tests (Hedges’ g)"}
        tests = (
            f"{with_and(f'“{name}”' for name in own['factor'].unique())} with {ways[str(test)]}"
            for test, own in contrasts.groupby("test", sort=False)
        )
        yield "Each measure was averaged for each participant and level."
        yield f"We compared the levels of {with_and(tests)}."
        if contrasts["left_out"].any():
            yield "A participant who lacked a value at one level was left out of that paired test."
        yield (
            f"Tests were two-sided, and p-values are given plain and with the correction of {_HOLM} over all "
            f"{tests_made(findings)}. Intervals are 95 % t-intervals, uncorrected."
        )
    if findings.by_task:
        yield "The comparisons were repeated for each task by itself, and corrected within that task."
    if len(findings.cascade):
        yield (
            f"The gaze cascade, after {_SHIMOJO}, is the later choice’s share of the fixation time on "
            f"all alternatives, in steps of {CASCADE_BIN_MS:g} ms up to the choice, averaged over trials "
            "and then over participants."
        )
    if any(len(order.sequences) > 2 for each in results.attention for order in each.order.values()):
        yield (
            "Scan paths were compared as sequences of AOIs without immediate repeats. Their similarity is 1 "
            "minus the Levenshtein distance as a share of the longer sequence."
        )


def _exclusions(results: StudyResults) -> Iterator[str]:
    limits, inclusion = results.settings.limits, results.inclusion
    rules = [
        f"gaze was lost, frozen or off the screen for more than {limits.max_eye_loss_percent:g} % of the time"
    ]
    if any(each.header.head_mounted for each in inclusion.entries):
        rules.append(f"the markers were lost for more than {limits.max_marker_loss_percent:g} %")
    rules.append(f"the recording had more than {limits.max_gap_ms:g} ms of gaps")
    if any(each.validations for each in inclusion.entries):
        rules.append(
            f"an adjacent validation showed a mean error above {limits.max_error_deg:g}° or none saw gaze"
        )
    if not all(each.fixations_only for each in inclusion.entries):
        yield f"A trial was excluded if {', '.join(rules[:-1])}, or {rules[-1]}."
    included, run = inclusion.trial_count
    ways = {"rule": "by these limits", "hand": "by hand", "unfinished": "as unfinished or duplicate"}
    out = +Counter({by: inclusion.tally[by] for by in ways})
    if out:
        how = with_and(f"{out[by]} {way}" for by, way in ways.items() if out[by])
        verb = "was" if out.total() == 1 else "were"
        yield f"Of {counted(run, 'trial')}, {out.total()} {verb} excluded ({how})."
    elif not inclusion.tally["replaced"]:
        yield "No trial was excluded."
    if replaced := inclusion.tally["replaced"]:
        yield f"Not counted, since another attempt at the same trial was: {counted(replaced, 'attempt')}."
    counting = inclusion.counting
    if repeats := int(counting["repeat"].sum()):
        yield f"In {counted(repeats, 'included trial')}, a phase that had been shown before was repeated."
    if files := len(inclusion.read) - len(inclusion.entries):
        yield f"Left out as unreadable, simulated, copied or declined: {counted(files, 'session file')}."
    if included and (kept := int((~counting["usable"]).sum())):
        yield f"Against the limits, {counted(kept, 'trial')} {'was' if kept == 1 else 'were'} kept by hand."
    people = counted(counting["participant"].nunique(), "participant")
    yield f"The analysis rests on {counted(included, 'trial')} of {people}."


def _analysis(results: StudyResults, entries: list[Entry]) -> Iterator[str]:
    if not results.stimuli:
        return
    settings = results.settings

    def described(method: str) -> str:
        values = dict(settings.parameters(method))
        if method in METHOD_TEXTS:
            return METHOD_TEXTS[method].format(**values)
        listed = ", ".join(f"{name} = {value}" for name, value in values.items())
        return f"the method “{(DETECTORS.get(method) or MATCHERS[method]).title}” ({listed})"

    if detected := [each for each in entries if not each.fixations_only]:
        detectors = (described(settings.detector_for(each.header.plan)) for each in detected)
        yield f"Fixations were detected in Gazeway {version('gazeway')} with {_each_kind(detectors)}."
    if imported := len(entries) - len(detected):
        whose = f" of {counted(imported, 'session')}" if detected else ""
        yield f"The fixations{whose} were imported into Gazeway {version('gazeway')} as they were."
    if settings.correction and detected:
        yield (
            "Any error that remained in the gaze was estimated from each session’s validations, clicks and "
            "followed routes, and taken out where it exceeded about 0.5° and its own uncertainty."
        )
    phases: dict[str, dict[str, None]] = {}
    for each in results.attention:
        if "feature" in each.stimulus.levels:
            phases.setdefault(settings.matcher_for(each.task), {})[f"“{each.phase}”"] = None
    if phases:
        yield f"Fixations were assigned to the maps’ features by gaze map matching, following {_KIEFER}."
    for matcher, names in phases.items():
        which = f"The phase{'s' * (len(names) > 1)} {with_and(names)}" if len(phases) > 1 else "All phases"
        yield f"{which} used {described(matcher)}."
    if "street" in results.levels and (beside_m := settings.streets.beside_m):
        yield f"Unnamed side lines, such as sidewalks, counted for the street within {beside_m:g} m of them."
    if "drawn" in results.levels:
        margin = f", or else for the nearest within {settings.aoi_margin_deg:g}°" * (
            settings.aoi_margin_deg > 0
        )
        yield f"A fixation counted for the smallest drawn area of interest that held it{margin}."
    yield from edit_sentences(results.edits)
    if results.levels:
        yield "A fixation that began before a stimulus appeared counted as dwell, but not as a first look."
    for name in results.settings.same:
        yield f"All versions of the stimulus “{name}” were analysed as one."
    if "item" in results.levels:
        yield (
            "On catalogs, a fixation counted for the nearest region of a product, within "
            f"{settings.patterns.margin_deg:g}°."
        )
    if results.states:
        chosen = settings.states
        yield (
            f"Following {_ISHIKAWA}, browsing was described by gaze triplets in windows of "
            f"{chosen.window_s:g} s, from which pLSA learned {chosen.learned_states} states. How well the "
            f"phases could be told apart was measured as balanced accuracy, with one {chosen.hold_out} "
            "held out at a time"
            + (f" and {chosen.permutations} permutations of the labels." if chosen.permutations else ".")
        )
    yield (
        "Heat maps show fixation time per participant, or per trial where two are compared, smoothed with a "
        f"Gaussian of σ = {SIGMA_DEG:g}° of visual angle."
    )
