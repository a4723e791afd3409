"""Draw the manual's pictures into ./pictures. Run `eigenview demo` first."""

from pathlib import Path

from PIL import Image

import eigenview
from eigenview import figures

model = eigenview.load("eigenview-demo/toys.eigenview")
drawn = {
    "explain": figures.explain(model, "eigenview-demo/test/2.png"),
    "eigenimages": figures.eigenimages(model),
    "manifold": figures.manifold(model, "duck"),
    "distances": figures.distance_kept(model),
    "outlier": figures.one_outlier(),
}
Path("pictures").mkdir(exist_ok=True)
for name, figure in drawn.items():
    Image.fromarray(figure.pixels()).save(f"pictures/{name}.png", optimize=True)
    print(f"pictures/{name}.png")

cell = eigenview.learn("eigenview-demo/cell/learn.csv", rotations=True, fixed=True)
tray = "eigenview-demo/cell/tray.png"
drawing = Image.fromarray(eigenview.draw(tray, cell.recognize(tray)))
drawing.quantize(48).save("pictures/tray.png", optimize=True)
print("pictures/tray.png")
