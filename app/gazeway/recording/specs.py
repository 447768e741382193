"""The trackers that a SPEC such as `pupil://127.0.0.1:50020` or `simulated?rate_hz=500` can name."""

import ipaddress
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import unquote

from pydantic import Field

from gazeway.core.clock import Clock
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.markers import MarkerLayout
from gazeway.core.parameters import Parameters
from gazeway.core.screen import Screen
from gazeway.markers.layout import drawn_layout
from gazeway.trackers.capture import Capture
from gazeway.trackers.eyelink.driver import USUAL_ADDRESS, EyeLinkTracker
from gazeway.trackers.eyelink.options import EyeLinkOptions
from gazeway.trackers.gazepoint import GazepointOptions, GazepointTracker
from gazeway.trackers.link import import_extra
from gazeway.trackers.lsl.driver import LslTracker
from gazeway.trackers.lsl.options import LslOptions
from gazeway.trackers.mouse import MouseTracker
from gazeway.trackers.neon.options import NeonOptions
from gazeway.trackers.protocol import Tracker
from gazeway.trackers.pupil.options import PupilOptions
from gazeway.trackers.text import TcpTextTracker, UdpTextTracker
from gazeway.trackers.text_format import TextOptions
from gazeway.trackers.tobii.driver import TobiiTracker
from gazeway.trackers.tobii.options import TobiiOptions

THIS_COMPUTER = "127.0.0.1"
_HOST_AND_PORT = re.compile(r"(?:\[(?P<ipv6>[^]]+)\]|(?P<host>[\w.-]*))(?::(?P<port>[0-9]{1,5}))?/?")


@dataclass(frozen=True)
class Setting:
    """What a driver is told of the session."""

    screen: Screen
    clock: Clock
    # For a simulated tracker whose SPEC names no seed.
    seed: int = 0
    # Where the markers are, if the tracker is head-mounted.
    markers: MarkerLayout | None = None
    # Takes what the device sends, for a bug report.
    capture: Capture | None = None
    # Where the participant's monitor lies on this computer's desktop, if that is known.
    monitor_origin_px: tuple[int, int] | None = None


@dataclass(frozen=True)
class TrackerSpec:
    name: str
    # Of the class that the tracker's kind names.
    options: Any
    # An IPv6 address comes without its brackets.
    host: str = ""
    port: int = 0
    # What follows "://" if that is a name and not a host.
    source: str = ""

    @property
    def kind(self) -> "TrackerKind":
        return TRACKERS[self.name]

    @property
    def accuracy_deg(self) -> float:
        """What to expect before a validation has measured it."""
        if isinstance(self.options, SimulatedOptions):
            return _SIMULATED_ACCURACY_DEG[self.options.errors]
        return self.kind.accuracy_deg

    def markers(self, screen: Screen, printed: MarkerLayout | None = None) -> MarkerLayout | None:
        """The markers that this tracker needs: the printed ones if there are any, or else drawn ones."""
        return (printed or drawn_layout(screen)) if self.kind.head_mounted else None

    def build(self, setting: Setting) -> Tracker:
        return self.kind.build(self, setting)


@dataclass(frozen=True)
class TrackerKind:
    title: str
    example: str
    options: type[Parameters]
    build: Callable[[TrackerSpec, Setting], Tracker]
    # What may follow "://". A host that is left out is this computer; a name that is left out is empty.
    address: Literal["none", "host", "name"] = "none"
    # What a form calls it.
    address_title: str = "Address"
    # With none, the SPEC must give the port.
    default_port: int | None = None
    head_mounted: bool = False
    # A rule of thumb for a session with an ordinary participant, not the maker's best case.
    accuracy_deg: float = 1.0


_Errors = Literal["remote", "head", "none"]
_ERRORS_DESCRIPTION = "Whose noise, offset and drift to imitate."
_SIMULATED_ACCURACY_DEG = {"remote": 0.5, "head": 1.0, "none": 0.0}


class SimulatedOptions(Parameters):
    rate_hz: float = Field(120.0, ge=25, le=2000, title="Rate", description="Samples a second.")
    errors: _Errors = Field("remote", title="Errors", description=_ERRORS_DESCRIPTION)
    seed: int | None = Field(None, ge=0, title="Seed", description="The same seed gives the same person.")
    browsing: Literal["by-phase", "alike"] = Field(
        "by-phase", title="Browsing", description="Whether a catalog is browsed differently in each phase."
    )


class GlassesOptions(SimulatedOptions):
    errors: _Errors = Field("head", title="Errors", description=_ERRORS_DESCRIPTION)
    frame_rate_hz: float = Field(15.0, ge=5, le=60, title="Frame rate", description="Scene frames a second.")
    cover: int | None = Field(
        None, ge=0, le=3, title="Covered marker", description="Clockwise from 0, the top left."
    )


def _simulated_glasses(spec: TrackerSpec, setting: Setting) -> Tracker:
    from gazeway.simulation.glasses import SimulatedGlasses

    options = spec.options
    glasses = SimulatedGlasses(
        setting.screen,
        setting.clock,
        seed=setting.seed if options.seed is None else options.seed,
        markers=setting.markers,
        **options.model_dump(exclude={"seed", "cover"}),
    )
    glasses.cover(options.cover)
    return glasses


def _simulated(spec: TrackerSpec, setting: Setting) -> Tracker:
    from gazeway.simulation.tracker import SimulatedTracker

    options = spec.options
    seed = setting.seed if options.seed is None else options.seed
    return SimulatedTracker(setting.screen, setting.clock, seed=seed, **options.model_dump(exclude={"seed"}))


def _over_lines(driver: Callable[..., Tracker]) -> Callable[[TrackerSpec, Setting], Tracker]:
    return lambda spec, setting: driver(
        spec.host, spec.port, spec.options, setting.screen, setting.clock, setting.capture
    )


def _gazepoint(spec: TrackerSpec, setting: Setting) -> Tracker:
    return GazepointTracker(
        spec.host,
        spec.port,
        spec.options,
        setting.screen,
        setting.clock,
        setting.capture,
        setting.monitor_origin_px,
    )


def _by_name(driver: Callable[..., Tracker]) -> Callable[[TrackerSpec, Setting], Tracker]:
    return lambda spec, setting: driver(
        spec.source, spec.options, setting.screen, setting.clock, setting.capture
    )


def _pupil(spec: TrackerSpec, setting: Setting) -> Tracker:
    for module in ("zmq", "msgpack"):
        import_extra(module, "pupil")
    from gazeway.trackers.pupil.driver import PupilTracker

    return PupilTracker(spec.host, spec.port, spec.options, setting.clock, setting.capture)


def _neon(spec: TrackerSpec, setting: Setting) -> Tracker:
    import_extra("pupil_labs.realtime_api", "neon")
    from gazeway.trackers.neon.driver import NeonTracker

    return NeonTracker(spec.host, spec.port, spec.options, setting.clock, setting.capture)


TRACKERS = {
    "mouse": TrackerKind(
        "Mouse pointer", "mouse", Parameters, lambda _, setting: MouseTracker(setting.clock), accuracy_deg=0.0
    ),
    "simulated": TrackerKind("Simulated participant", "simulated", SimulatedOptions, _simulated),
    "simulated-glasses": TrackerKind(
        "Simulated glasses", "simulated-glasses", GlassesOptions, _simulated_glasses, head_mounted=True
    ),
    "pupil": TrackerKind(
        "Pupil Core",
        "pupil://127.0.0.1:50020",
        PupilOptions,
        _pupil,
        address="host",
        default_port=50020,
        head_mounted=True,
        accuracy_deg=1.5,
    ),
    "neon": TrackerKind(
        "Pupil Labs Neon or Invisible",
        "neon://192.168.1.20:8080",
        NeonOptions,
        _neon,
        address="host",
        default_port=8080,
        head_mounted=True,
        accuracy_deg=1.5,
    ),
    "gazepoint": TrackerKind(
        "Gazepoint",
        "gazepoint://127.0.0.1:4242",
        GazepointOptions,
        _gazepoint,
        address="host",
        default_port=4242,
    ),
    "tobii": TrackerKind(
        "Tobii Pro", "tobii", TobiiOptions, _by_name(TobiiTracker), address="name", accuracy_deg=0.6
    ),
    "eyelink": TrackerKind(
        "SR Research EyeLink",
        f"eyelink://{USUAL_ADDRESS}",
        EyeLinkOptions,
        _by_name(EyeLinkTracker),
        address="name",
        accuracy_deg=0.5,
    ),
    "lsl": TrackerKind(
        "Lab Streaming Layer",
        "lsl://EyeLink",
        LslOptions,
        _by_name(LslTracker),
        address="name",
        address_title="Name",
    ),
    "tcp": TrackerKind(
        "Lines of text over TCP",
        "tcp://127.0.0.1:2002?columns=time,x,y&units=px&time_unit=ms",
        TextOptions,
        _over_lines(TcpTextTracker),
        address="host",
    ),
    "udp": TrackerKind(
        "Lines of text over UDP",
        "udp://127.0.0.1:2002?columns=time,x,y&units=px&time_unit=ms",
        TextOptions,
        _over_lines(UdpTextTracker),
        address="host",
    ),
}


def parse_spec(spec: str) -> TrackerSpec:
    """Read `name`, `name://HOST:PORT` or `name://NAME`, each with `?option=value&...` if wanted."""
    place, _, query = spec.strip().partition("?")
    name, _, address = place.partition("://")
    kind = TRACKERS.get(name.lower())
    if kind is None:
        meant = TRACKERS.get(name.lower().partition(":")[0])
        remedy = f'Write it like "{meant.example}".' if meant else suggest(name, TRACKERS)
        raise GazewayError(f'There is no tracker "{name}". {remedy}')
    try:
        options = kind.options.parse(_option_values(query))
        if kind.address == "host":
            return TrackerSpec(name.lower(), options, *_host_and_port(address, kind))
        if address and kind.address == "none":
            raise GazewayError(f'It has no address. Write "{kind.example}".')
        return TrackerSpec(name.lower(), options, source=unquote(address))
    except GazewayError as error:
        raise GazewayError(f'Tracker "{spec}": {error}') from None


def _option_values(query: str) -> dict[str, str]:
    # Unlike in a web form, "+" is itself: it occurs in paths and in numbers.
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    return {unquote(name).strip(): unquote(value) for name, _, value in pairs}


def _host_and_port(address: str, kind: TrackerKind) -> tuple[str, int]:
    remedy = f'Write it like "{kind.example}"'
    match = _HOST_AND_PORT.fullmatch(address)
    if match is None or (match["ipv6"] and not _is_ipv6(match["ipv6"])):
        raise GazewayError(f'"{address}" is not a host and port. {remedy}, with an IPv6 address in [ ].')
    port = int(match["port"]) if match["port"] else kind.default_port
    if port is None or not 0 < port < 2**16:
        raise GazewayError(f"It needs a port from 1 to 65535. {remedy}.")
    return match["ipv6"] or match["host"] or THIS_COMPUTER, port


def _is_ipv6(text: str) -> bool:
    try:
        ipaddress.IPv6Address(text)
    except ValueError:
        return False
    return True
