"""A controller that asks and waits. Run `eigenview demo` first.

On a real cell, each request would be "shoot", and `pick` would move a robot.
"""

import json
import subprocess
import sys
from pathlib import Path

COMMAND = [sys.executable, "-m", "eigenview", "recognize", "eigenview-demo/toys.eigenview", "-"]
# On a calibrated cell, use "place", in millimetres. It is null where the calibration does not
# reach; such a part must be left, since its "position" is in pixels.
WHERE = "position"


def pick(match):
    """Stand in for the robot."""
    x, y = match[WHERE]
    # The axes are the model's own: "pose" from a turntable, "rotation" from --rotations.
    angles = "".join(f", {axis} {value:.1f} degrees" for axis, value in match["parameters"].items())
    print(f"pick the {match['object']} at {x:.1f}, {y:.1f}{angles}")


with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as eye:
    for request in sorted(Path("eigenview-demo/test").glob("*.png")):
        print(request, file=eye.stdin, flush=True)
        answer = json.loads(eye.stdout.readline())
        safe = [match for match in answer["matches"] if match["status"] == "ok" and match[WHERE]]
        if safe:
            pick(safe[0])
        else:
            print("leave it:", answer.get("error", "nothing is sure"))
