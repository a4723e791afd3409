site_name: eigenview
theme:
  name: readthedocs
  highlightjs: false
nav:
  - index.md
  - method.md
  - Uses: [learning.md, recognising.md, second-shoot.md, plugging-in.md, backbone.md, capturing.md, robot-cell.md, inspection.md, reports.md, templates.md, faces.md, compression.md]
  - Reference: [reference.md, formats.md, limits.md, benchmarks.md, data.md, architecture.md]
