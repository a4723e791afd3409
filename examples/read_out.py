"""Learn an object from a film, then follow it and print its angle. Run `eigenview demo` first.

For a live read-out, give `track` the number of a camera, such as 0.
"""

import eigenview

model = eigenview.learn("eigenview-demo/mug.webm")
for number, matches in enumerate(model.track("eigenview-demo/mug.webm")):
    for match in matches:
        if match.status == "ok" and number % 10 == 0:
            print(f"frame {number}: {match.object} at {match.pose:.1f} degrees")
