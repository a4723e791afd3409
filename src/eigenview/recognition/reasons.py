"""Why a match is not "ok", and what to do about it."""

from typing import Literal

Reason = Literal[
    "not_a_face",
    "empty",
    "no_backdrop",
    "cut",
    "wrong_size",
    "differs",
    "camera_height",
    "borderline",
    "too_far",
    "look_alike",
    "past_arc",
    "pose_unsure",
]

REMEDIES: dict[Reason, str] = {
    "not_a_face": "This is not a face. Show one from the front.",
    "empty": "Nothing stands out in this box or mask. Check where it lies.",
    "no_backdrop": (
        "There is no plain backdrop, so the outline is not the object's. Use a plain cloth, "
        "--background with a picture of the empty scene, or --search."
    ),
    "cut": "It runs over the edge of the frame. Move it, or the camera, until all of it shows.",
    "wrong_size": (
        "It looks like a learned object, but not at the learned size. If the camera has moved, "
        "put it back, or learn again."
    ),
    "differs": (
        "It looks like a learned object, but one part of it does not. If something covers it, "
        "use --occlusion. If it is a variant, learn that too."
    ),
    "camera_height": (
        "The camera seems higher or lower than it was for learning. Move it back, or add views "
        "from this height."
    ),
    "borderline": (
        "It is just over the threshold. If it is the nearest object, add views like this one, "
        "or run tune."
    ),
    "too_far": "It looks like no learned object. If it should be known, add it.",
    "look_alike": "Two learned objects fit about as well. Show a side on which they differ.",
    "past_arc": "It is seen from outside the learned range. Add views from this side.",
    "pose_unsure": (
        "Poses that lie far apart fit about as well. Add views, mark the object, or declare "
        "its symmetry."
    ),
}
