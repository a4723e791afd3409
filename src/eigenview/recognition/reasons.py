"""Why a match is not "ok", and what to do about it."""

from typing import Literal

from eigenview.learning.settings import Settings

Reason = Literal[
    "not_a_face",
    "empty",
    "no_backdrop",
    "cut",
    "wrong_size",
    "defective",
    "differs",
    "camera_height",
    "borderline",
    "too_far",
    "look_alike",
    "covered",
    "past_arc",
    "pose_unsure",
    "faint",
]

REMEDIES: dict[Reason, str] = {
    "not_a_face": "This is not a face. Show one from the front.",
    "empty": (
        "Nothing stands out from the backdrop. Check the light, and where any box, --mask or "
        "--roi lies."
    ),
    "no_backdrop": (
        "There is no plain backdrop to give an outline, and no learned object was found without "
        "one. Use a plain cloth, or --background with a picture of the empty scene. If something "
        "covers the object, use --occlusion; if it is much smaller than it was learned, --scales."
    ),
    "cut": (
        "It runs over the edge of the frame or of --roi. Move it, or the camera, until all of it "
        "shows."
    ),
    "wrong_size": (
        "It looks like a learned object, but not at the learned size. If the camera or its "
        "resolution has changed, put it back, or learn again."
    ),
    "defective": (
        "It differs from the good parts; `eigenview recognize --draw` shows where. If it is good, "
        "add pictures like this one with `eigenview add --repeated extend`, state --min-defect, or "
        "refit the threshold with `eigenview tune`."
    ),
    "differs": (
        "It looks like a learned object, but not closely enough everywhere. If something covers "
        "it, use --occlusion. If it is a variant, learn that too, with `eigenview add`."
    ),
    "camera_height": (
        "The camera seems higher or lower than it was for learning. Move it back, or add a turn "
        "from this height with `eigenview add --repeated stance`."
    ),
    "borderline": (
        "It is just over the threshold. If it is the nearest object, add views like this one with "
        "`eigenview add --repeated extend`, or refit the threshold with `eigenview tune`."
    ),
    "too_far": (
        "It looks like no learned object. If it is a new one, use `eigenview add`. If it is partly "
        "hidden, use --occlusion. Otherwise `eigenview recognize --explain` shows what differs."
    ),
    "look_alike": "Two learned objects fit about as well. Show a side on which they differ.",
    "covered": (
        "Another part lies on it. Take that one first, or use --occlusion if what is in view "
        "will do."
    ),
    "past_arc": (
        "It is seen from outside the learned range. Add views from this side with "
        "`eigenview add --repeated extend`."
    ),
    "pose_unsure": (
        "Poses that lie far apart fit about as well. Learn more views, mark the object, or "
        "declare its symmetry with `eigenview symmetry`."
    ),
    "faint": (
        "It was found, but so weakly that it may be clutter. Show more of it, in better light, or "
        "against a plainer background."
    ),
}
# A person has no sides or backdrop, and a model of faces has neither a search nor occlusion.
_FOR_FACES: dict[Reason, str] = {
    "empty": "No face was found. Show one from the front, larger or in better light.",
    "no_backdrop": "The face does not stand out from what is behind it. Use a plain wall.",
    "covered": "Something covers the face. Uncover it.",
    "differs": "It looks like a learned person, but one part does not. Uncover the face.",
    "borderline": (
        "It is just over the threshold. If it is the nearest person, add pictures like this one "
        "with `eigenview add --repeated extend`, or refit the threshold with `eigenview tune`."
    ),
    "too_far": (
        "It looks like nobody who was learned. Add the person, or more pictures of them, with "
        "`eigenview add --repeated extend`."
    ),
    "look_alike": (
        "Two learned people fit about as well. Add more pictures of both with "
        "`eigenview add --repeated extend`."
    ),
}
# A search needs outlines, which cropped pictures lack.
_FOR_CROPPED: dict[Reason, str] = {
    "no_backdrop": (
        "There is no plain backdrop, so the outline is not the object's. Use a plain cloth, or "
        "--background with a picture of the empty scene."
    ),
}


def remedy(reason: Reason, settings: Settings) -> str:
    """What to do about a reason, in words that suit a model with these settings."""
    own = _FOR_FACES if settings.faces else _FOR_CROPPED if settings.cropped else {}
    return own.get(reason, REMEDIES[reason])
