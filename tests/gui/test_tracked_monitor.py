from gazeway.gui.record.checking import CheckPage
from tests.support.devices.gazepoint import GazepointEmulator
from tests.support.drivers import remote_source
from tests.support.recording_desk import Desk, until
from tests.support.studies import write_study


def test_gazepoint_on_the_other_of_two_equal_monitors_is_refused(tmp_path):
    desk = Desk(tmp_path)
    desk.set_up(write_study(tmp_path))
    screen = desk.form.monitor_form.participant_screen()
    complaints = []
    desk.form.complain = complaints.append
    try:
        with GazepointEmulator(remote_source(), screen) as control:
            control.origin_px = -screen.width_px, 0
            desk.form.tracker_form.set_spec(control.spec)
            desk.form.start_button.click()
            until(lambda: any(complaints) or isinstance(desk.workspace.page, CheckPage))
            assert f"the monitor at {-screen.width_px}, 0 on the desktop" in "".join(complaints)
            control.origin_px = 0, 0
            desk.connect()
    finally:
        desk.close()
