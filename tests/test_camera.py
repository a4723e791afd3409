"""Live cameras: devices through a stand-in for OpenCV, and streams from a server on loopback."""

import io
import json
import sys
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from eigenview.files import camera, images
from eigenview.files.addresses import camera_named
from eigenview.files.camera import LiveCamera
from tests.toys import assert_is, shoot


class Webcam:
    """Stands in for OpenCV's capture. It offers two sizes, and ``picture(n)`` is its nth frame."""

    def __init__(self):
        self.sent, self.asked, self.target = 0, {}, None
        self.picture = lambda _: shoot("duck", 52)

    def isOpened(self):
        return self.target != 3

    def set(self, name, value):
        self.asked[name] = value

    def read(self):
        time.sleep(0.003)
        pixels = self.picture(self.sent)
        self.sent += 1
        if pixels is None:
            return False, None
        size = self.asked.get(cv2.CAP_PROP_FRAME_WIDTH), self.asked.get(cv2.CAP_PROP_FRAME_HEIGHT)
        return True, cv2.resize(pixels[:, :, ::-1], size if size == (480, 360) else (240, 180))

    def release(self):
        pass


@pytest.fixture
def webcam(monkeypatch):
    def opened(target, *_):
        device.target = target
        return device

    device = Webcam()
    monkeypatch.setattr(cv2, "VideoCapture", opened)
    monkeypatch.setattr(camera, "_LONGEST_GAP", 0.5)
    return device


@pytest.fixture
def stream(monkeypatch):
    """The URL of a duck behind a login. ``/short`` ends, and ``/stalls`` falls silent."""
    jpeg = cv2.imencode(".jpg", shoot("duck", 52)[:, :, ::-1], [cv2.IMWRITE_JPEG_QUALITY, 98])[1]
    part = b"--x\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"
    done = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            known = self.headers["Authorization"] == "Basic bWU6c2VzYW1l"
            self.send_response(200 if known else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=x")
            self.end_headers()
            with suppress(OSError):
                for _ in range(known * (10_000 if self.path == "/live" else 100)):
                    if done.wait(0.01):
                        return
                    self.wfile.write(part % (len(jpeg), jpeg.tobytes()))
            if known and self.path == "/stalls":
                done.wait()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(camera, "_LONGEST_GAP", 0.5)
    monkeypatch.setattr(camera, "_BACKLOG", 0.1)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield f"http://me:sesame@127.0.0.1:{server.server_port}"
        done.set()
        server.shutdown()


def test_a_live_camera_drops_frames_for_a_slow_reader(model, webcam, refused):
    begun, poses = threading.Event(), iter(range(0, 600, 15))

    def picture(_):
        pose = next(poses, None) if begun.is_set() else 0
        return None if pose is None else shoot("duck", pose % 360)

    webcam.picture = picture
    answers = model.track(0)
    next(answers)
    begun.set()
    last = webcam.sent + 42
    while webcam.sent < last:
        time.sleep(0.01)
    assert_is(next(answers), "duck", 15 * 39 % 360)
    with refused("Camera 0 has stopped"):
        next(answers)
    with refused("Camera 3 cannot be opened"):
        next(model.track(3))


def test_the_first_picture_is_well_exposed_and_dropped_frames_are_survived(webcam):
    duck = shoot("duck", 52)

    def picture(n):
        return None if n % 7 == 0 else (duck * np.clip((n - 30) / 40, 0, 1)).astype(np.uint8)

    webcam.picture = picture
    with closing(LiveCamera()) as lens:
        assert all(np.array_equal(lens.shoot(), duck) for _ in range(10))


@pytest.mark.parametrize("device", ["/dev/video7", "/dev/v4l/by-id/usb-Cam-video-index0"])
def test_a_device_of_a_given_size(model, model_file, run, webcam, tmp_path, device):
    with closing(model.track(device, camera_size=(480, 360))) as answers:
        assert next(answers)[0].mask.shape == (360, 480)
    assert webcam.target == device
    status, _, err = run("recognize", model_file, device, "--camera-size", 640, 480)
    assert (status, f"{device} gives 240 x 180 pixels, not 640 x 480" in err) == (1, True)


def test_capture_from_a_stream(run, stream, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n"))
    options = "--camera", f"{stream}/live", "--camera-size", 240, 180, "--poses", 1, "--wait", 0
    assert run("capture", tmp_path, "duck", *options)[0] == 0
    taken = images.read_bytes(tmp_path / "duck/r0.png")[0]
    assert np.abs(taken.astype(int) - shoot("duck", 52)).mean() < 3


def test_recognize_a_stream_without_showing_its_password(run, model_file, stream, monkeypatch):
    status, out, err = run("recognize", model_file, f"{stream}/short?token=sesame", "--json")
    first = json.loads(out.splitlines()[0])
    assert first["source"] == stream.replace("me:sesame@", "") + "/short?token=hidden"
    assert first["matches"][0]["pose"] == pytest.approx(52, abs=2)
    assert (status, "has stopped" in err, "sesame" in out + err) == (1, True, False)

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"shoot\n{stream}".encode())))
    out = run("recognize", model_file, "-", "--camera", f"{stream}/live")[1]
    assert ('"object": "duck"' in out, "sesame" in out) == (True, False)
    for arguments in (
        ("recognize", model_file, stream.replace("me:", "you:", 1)),
        ("compress", stream, "-o", model_file.with_name("archive")),
        ("info", model_file, stream),
    ):
        status, out, err = run(*arguments)
        assert status and "127.0.0.1" in err and "sesame" not in out + err


def test_a_stream_that_falls_silent(model, stream, refused, monkeypatch):
    monkeypatch.setattr(camera, "_PATIENCE", 1)
    with refused("has stopped"):
        for matches in model.track(f"{stream}/stalls"):
            assert_is(matches, "duck", 52, 2)


def test_a_driver_that_hangs(webcam, refused, monkeypatch):
    freed = threading.Event()
    webcam.isOpened = freed.wait
    monkeypatch.setattr(camera, "_PATIENCE", 0.1)
    monkeypatch.setattr(camera, "_LONGEST_WARM_UP", 0)
    with refused("cannot be opened"):
        LiveCamera()
    freed.set()


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("2", "camera:2"),
        ("RTSP://me:p@s/s w@cam:554/1", "rtsp://cam:554/1"),
        (
            "http://cam/video?user=me&pwd=x&channel=2",
            "http://cam/video?user=me&pwd=hidden&channel=2",
        ),
    ],
)
def test_how_a_camera_is_shown(given, shown):
    assert str(camera_named(given)) == shown


def test_what_is_no_camera(run, model_file, folder):
    assert run("recognize", model_file, "-", "--camera", "front")[0] == 2
    assert run("recognize", model_file, "camera:0", "--camera-size", 0, 5)[0] == 2
    assert run("recognize", model_file, folder, "--camera-size", 640, 480)[0] == 2
