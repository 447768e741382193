"""The description of each format of table. The first whose signs a file shows reads it."""

from dataclasses import replace

from gazeway.importers.tabular import quirks, tobii
from gazeway.importers.tabular.fixations import prefer_start
from gazeway.importers.tabular.layout import Layout
from gazeway.importers.tabular.rows import TOBII_GOOD
from gazeway.importers.tabular.units import POSITION_UNITS, TIME_UNITS

_ONE = r"1([.,]0+)?|true|valid"
_T, _P = (f"({'|'.join(units)})?" for units in (TIME_UNITS, POSITION_UNITS))
_START = "(fix|fixation)?(start|onset|begin)(t|time|timestamp)?|t(start|onset)|startfix(ation)?"


def _each(names: str, unit: str) -> str:
    return " ".join(f"({name}){unit}" for name in names.split())


PLAIN = Layout(
    "a plain table",
    (),
    {
        "time": _each(f"t time timestamp gazetime(stamp)?|sampletime|zeit {_START}", _T),
        "start": _each(_START, _T),
        "xy": _each(
            "gaze(point|pos|position)?@|@gaze|por@ @|@pos(ition)?|pos(ition)?@ "
            "screen@|@screen|eye@|@coord(inate)?|g@|fix(ation)?(pos|position|point)?@|@fix(ation)?"
            "|(location|mean|avg|center|centre)@|@(mean|avg|center|centre)",
            _P,
        ),
        "eye_xy": _each("<eye>(gaze|eye)?@|(gaze|gazepoint)?@<eye>|gaze<eye>@|<e>@|@<e>", _P),
        "duration": _each("(fix|fixation|event)?dur(ation)?", _T),
        "end": _each("(fix|fixation)?(end|stop|offset)(t|time|timestamp)?|t(end|stop)|endfix(ation)?", _T),
        "eye_pupil": "(<eye>pupil|pupil<eye>)(mm|px|arbitrary)?",
        "valid": "valid isvalid gazevalid validity",
        "eye_valid": "<eye>valid(ity)? valid(ity)?<eye>",
        "trial": "trial trialid trialn(umber|um|o|r) trialindex trialname stimulus(name|id)? image(name|id)?",
        "trial_name": "trialname",
        "participant": "participant participantid participantname subject subjectid subj(ectnr)? pid",
        "kind": "(event|eyemovement)?type event(name)? category label name",
        "eye": "eye",
        **{role: role for role in ("phase", "simulated", "confidence")},
    },
    tracker="unknown tracker",
    fixations=None,
    unit=None,
    adapt=prefer_start,
)

_PYGAZE = Layout(
    "PyGaze",
    ("timestamp", "gazepointxleft", "pupilvalidityleft"),
    {
        "time": "timestamp",
        # The older logs have the eyes in pixels, but their mean in fractions.
        "eye_xy": "gazepoint@<eye>",
        "eye_valid": "validity<eye>",
        "eye_pupil": "pupilsize<eye> <eye>pupil pupil<eye>",
        "eye_pupil_valid": "pupilvalidity<eye>",
    },
    tracker="Tobii",
    time_units=("ms",),
    pupil_unit="mm",
    good=_ONE,
    stated={"screen_px": "resolution", "screen_mm": "display size in cm:"},
    also="event gazepointx",
    is_gaze=quirks.has_validity,
    messages=quirks.pygaze_messages,
)
_PSYCHOPY_TOBII = replace(
    _PYGAZE,
    title="PsychoPy's Tobii controller",
    signs=(*_PYGAZE.signs, "sessionstart"),
    unit=None,
    origin="centre",
    messages=None,
    is_gaze=None,
)

_TOBII = Layout(
    "Tobii Pro Lab",
    (
        "(recording|computer|eyetracker)timestamp.?.?",
        "gazepoint.*|validity(left|right)|.*eyemovementtype.*|pupildiameter(left|right).*",
    ),
    {
        "time": "recordingtimestamp.* timestamp.* computertimestamp.* eyetrackertimestamp.*",
        "eye_valid": "validity(<eye>|<e>)",
        "eye_pupil": "pupil(diameter)?(<eye>|<e>)(mm)?",
        "trial_name": "presentedstimulusname presentedmedianame medianame stimuliname",
        "participant": "participant(name)?",
        "recording": "recordingname",
    },
    time_units=("ms", "us"),
    pupil_unit="mm",
    good=TOBII_GOOD,
    no_trial=("No media", "Eyetracker Calibration"),
    stated={"screen_px": "resolution:", "participant": "Participant:", "name": "Recording name:"},
    also="sensor recording(res|media|date|start).* (studio)?event(value|data)? descriptor gazepoint.* "
    "(presented)?(media|stimul).* (mouse|keypress|external)event (mouseposition|gyro|accelerometer)x.*",
    adapt=tobii.choose_gaze,
    is_gaze=tobii.is_gaze,
    messages=tobii.messages,
    finish=tobii.finish,
)
_TOBII_FIXATIONS = replace(
    _TOBII.having(
        time="recordingtimestamp.* timestamp.* start",
        xy="fixationpoint@(dacs|adcs)?(px)? (mapped)?fixationpoint@(mcspx)?",
        duration="(gaze|eyemovement)eventduration.* (fixation)?duration",
        end="stop",
        kind="eyemovementtype gazeeventtype eventtype",
        index="eyemovementtypeindex fixationindex",
        eye_valid="",
        trial_name=f"{_TOBII.columns['trial_name']} media",
        recording="recording(name)?",
    ),
    title="Tobii fixations",
    tracker="Tobii",
    signs=(
        "(mapped)?fixationpointx.*",
        "(gaze|eyemovement)eventduration.*|fixationduration|toi",
        "!gazepoint(left|right)?x.*",
    ),
    fixations=True,
    unit=None,
    adapt=tobii.refuse_scene_fixations,
    is_gaze=None,
    messages=None,
    finish=tobii.finish_fixations,
)

_SMI_STATED = {
    "screen_px": "Calibration Area:",
    "screen_mm": "Stimulus Dimension [mm]:",
    "distance_mm": "Head Distance [mm]:",
    "rate_hz": "Sample Rate:",
    "participant": "Subject:",
}
_SMI_TRIALS = {"trial": "trial", "trial_name": "stimulus", "participant": "participant|subject"}
_VIEWER_TRIALS = {"trial": "trialindex triallabel", "participant": "recordingsessionlabel"}

LAYOUTS: dict[str, Layout] = {
    "psychopy-tobii": _PSYCHOPY_TOBII,
    "psychopy-tobii-old": replace(
        _PSYCHOPY_TOBII, signs=("timestamp", "gazepointxleft", "sessionstart"), good=""
    ),
    "pygaze": _PYGAZE,
    "pygaze-old": replace(
        _PYGAZE, signs=("timestamp", "gazepointxleft", "leftpupil|pygazeinitiation.*"), good=TOBII_GOOD
    ),
    "tobii-fixations": _TOBII_FIXATIONS,
    "tobii-studio": replace(
        _TOBII,
        title="Tobii Studio",
        signs=("(recording|eyetracker)timestamp", ".*(adcspx|adcsmm)|studio.*|medianame"),
    ),
    "tobii-studio-old": replace(
        _TOBII,
        title="Tobii Studio",
        signs=(
            "timestamp",
            "gazepointx(left|right|l|r)",
            "camx(left|right)|datetimestamp|fixationindex|stimuliname|mediaposx|validity[lr]|number",
        ),
    ),
    "tobii-pro-lab": _TOBII,
    "tobii-sdk": Layout(
        "Tobii Pro SDK",
        ("(left|right)gazepointondisplayarea.?", "(system|device)timestamp"),
        {
            "time": "systemtimestamp devicetimestamp",
            "eye_xy": "<eye>gazepointondisplayarea@",
            "eye_valid": "<eye>gazepointvalid(ity)?",
            "eye_pupil": "<eye>pupildiameter",
            "eye_pupil_valid": "<eye>pupilvalid(ity)?",
            **{role: PLAIN.columns[role] for role in ("trial", "participant")},
        },
        tracker="Tobii",
        time_units=("us", "ms", "s"),
        unit="fraction",
        pupil_unit="mm",
        good=_ONE,
        also=".*gazepointondisplayarea",
        adapt=quirks.split_points,
    ),
    "e-prime": Layout(
        "E-Prime",
        ("xgazepos(left|right)eye",),
        {
            "time": "tettime rttime",
            "eye_xy": "@gazepos<eye>eye",
            "eye_valid": "validity<eye>eye",
            "eye_pupil": "diameterpupil<eye>eye",
            "trial": "trialid trial(number)?",
            "participant": "subject",
            "recording": "session",
        },
        tracker="Tobii",
        time_units=("ms", "us"),
        unit="fraction",
        pupil_unit="mm",
        good=TOBII_GOOD,
    ),
    "imotions": Layout(
        "iMotions",
        ("(et)?gaze(left|right)x", "eventsource|stimulusname|sourcestimuliname|etgaze(left|right)x"),
        {
            "time": "timestamp timesignal",
            "eye_xy": "(et)?gaze<eye>@",
            "eye_valid": "(et)?validity<eye>(eye)?",
            "eye_pupil": "(et)?pupil<eye>",
            "trial_name": "sourcestimuliname stimulusname",
            "participant": "respondent(name)? name participant",
        },
        time_units=("ms",),
        pupil_unit="mm",
        good=TOBII_GOOD,
        stated={"participant": "Respondent Name"},
        also="eventsource",
        is_gaze=quirks.is_imotions_gaze,
    ),
    "eye-tribe": Layout(
        "Eye Tribe",
        ("lrawx", "lpsize", "avgx"),
        {
            "time": "time timestamp",
            "xy": "raw@",
            "eye_xy": "<e>raw@",
            "eye_pupil": "<e>psize",
            "valid": "state",
        },
        time_units=("ms",),
        pupil_unit="arbitrary",
        # Its lowest bit says that gaze is tracked.
        good=r"\d*[13579]",
        stated={"screen_px": "display resolution:"},
        also=".*",
    ),
    "data-viewer-fixations": Layout(
        "EyeLink Data Viewer fixations",
        ("currentfixx",),
        {
            "time": "currentfixstart",
            "duration": "currentfixduration",
            "end": "currentfixend",
            "xy": "currentfix@",
            **_VIEWER_TRIALS,
        },
        tracker="EyeLink",
        fixations=True,
        time_units=("ms",),
    ),
    "data-viewer": Layout(
        "EyeLink Data Viewer samples",
        ("(left|right|average)gazex", "recordingsessionlabel|samplemessage|(left|right)inblink"),
        {
            "time": "timestamp",
            "xy": "averagegaze@",
            "eye_xy": "<eye>gaze@",
            "eye_pupil": "<eye>pupilsize",
            "message": "samplemessage",
            **_VIEWER_TRIALS,
        },
        tracker="EyeLink",
        time_units=("ms",),
        pupil_unit="arbitrary",
    ),
    "gazepoint": Layout(
        "Gazepoint",
        ("[bflr]pog[xv]|timetickf[0-9]+|rec.*pog[xy].*",),
        {
            "time": r"time(\d+|s)?",
            "xy": "bpog@",
            "valid": "bpogv",
            "eye_xy": "<e>pog@",
            "eye_valid": "<e>pogv",
            "eye_pupil": "<e>pmm <e>pd",
            "eye_pupil_valid": "<e>pmmv <e>pv",
            "trial": "mediaid",
            "trial_name": "medianame",
        },
        time_units=("s",),
        unit="fraction",
        pupil_unit="px",
        good=_ONE,
        also="cnt timetick.* fpog.* user(data)?",
        load=quirks.open_gaze_records,
        adapt=quirks.gazepoint_kind,
        messages=quirks.gazepoint_tags,
        finish=quirks.finish_gazepoint,
    ),
    "smi-events": Layout(
        "SMI events",
        ("(fixation|visualintake)positionx(px)?|tableheaderforfixations", "eventstart.*|dispersionx"),
        {
            "time": "eventstart(trial|raw)time(ms)? start",
            "duration": "(event)?duration(ms)?",
            "end": "eventend(trial|raw)time(ms)?",
            "xy": "(fixation|visualintake)position@(px)? location@",
            "kind": "category eventtype",
            "eye": "eye(lr)? eventtype",
            **_SMI_TRIALS,
        },
        tracker="SMI",
        fixations=True,
        time_units=("ms",),
        no_trial=("-",),
        stated=_SMI_STATED,
        load=quirks.smi_fixation_lines,
    ),
    "smi": Layout(
        "SMI",
        ("[lrb]porx(px)?|[lr]rawxpx|pointofregard(left|right|binocular)x(px)?",),
        {
            "time": "recordingtime(ms)? time",
            "xy": "(bpor|pointofregardbinocular)@(px)?",
            "eye_xy": "(<e>por|pointofregard<eye>)@(px)?",
            "eye_pupil": "(<e>(mapped|pupil)?dia(meter)?|pupildiameter<eye>)mm (<e>diax?|pupilsize<eye>x)px",
            **_SMI_TRIALS,
        },
        time_units=("us", "ms"),
        no_trial=("-",),
        stated=_SMI_STATED,
        also=".*",
        adapt=quirks.refuse_smi_glasses,
        is_gaze=quirks.is_smi_gaze,
        messages=quirks.smi_messages,
        finish=quirks.finish_smi,
    ),
    "pupil-cloud-fixations": Layout(
        "Pupil Cloud or Neon Player fixations",
        ("fixationxnormalized", "starttimestampns"),
        {
            "time": "starttimestampns",
            "duration": "durationms",
            "xy": "fixation@normalized",
            "valid": "fixationdetectedonsurface",
            "recording": "recordingid",
        },
        tracker="Pupil Cloud",
        fixations=True,
        unit="fraction",
    ),
    "pupil-core-fixations": Layout(
        "Pupil Core fixations",
        ("fixationid", "starttimestamp", "normposx", "onsu?rf"),
        {
            "time": "starttimestamp",
            "duration": "duration",
            "xy": "normpos@",
            "valid": "onsu?rf",
            "index": "fixationid",
        },
        tracker="Pupil Core",
        fixations=True,
        time_units=("s",),
        unit="fraction",
        origin="bottom-left",
    ),
    "jspsych": Layout(
        "jsPsych WebGazer",
        (".*webgazerdata.*",),
        {"time": "t", "xy": "@", "trial": "trial", "participant": "participant"},
        tracker="WebGazer",
        time_units=("ms",),
        load=quirks.webgazer_samples,
    ),
}
