const [space, chooser, slider, caption] = ["space", "object", "pose", "caption"].map(
  (id) => document.getElementById(id),
);
const pictures = new Image();
let yaw = 0.6, pitch = 0.5;

function drawSpace(tour, shown) {
  const pen = space.getContext("2d"), all = tour.points.concat(...tour.curves);
  const middle = [0, 1, 2].map((k) => all.reduce((sum, p) => sum + p[k], 0) / all.length);
  const reach = Math.max(1e-6, ...all.map((p) => Math.hypot(...p.map((v, k) => v - middle[k]))));
  const onScreen = (point) => {
    const [x, y, z] = point.map((v, k) => (v - middle[k]) * 0.42 * space.height / reach);
    const across = x * Math.cos(yaw) - y * Math.sin(yaw), away = x * Math.sin(yaw) + y * Math.cos(yaw);
    return [space.width / 2 + across, space.height / 2 - z * Math.cos(pitch) - away * Math.sin(pitch)];
  };
  const line = (points, colour, width) => {
    pen.beginPath();
    points.forEach((point) => pen.lineTo(...onScreen(point)));
    Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke();
  };
  const dot = (point, colour, radius) => {
    pen.beginPath();
    pen.arc(...onScreen(point), radius, 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: colour }).fill();
  };
  pen.clearRect(0, 0, space.width, space.height);
  for (const axis of [0, 1, 2]) {
    const end = (times) => middle.map((v, k) => v + (k === axis ? times * reach : 0));
    line([end(-1), end(1)], "#bbb", 2);
    Object.assign(pen, { fillStyle: "#555", font: "28px system-ui, sans-serif", textAlign: "center" });
    pen.fillText(`dimension ${axis + 1}`, ...onScreen(end(1.08)));
  }
  tour.curves.forEach((curve) => line(curve, "#56B4E9", 3));
  tour.points.forEach((point) => dot(point, "#0072B2", 6));
  dot(tour.points[shown], "#D55E00", 14);
}

function draw() {
  const tour = tours[chooser.selectedIndex], shown = Number(slider.value);
  caption.textContent = tour.captions[shown];
  drawSpace(tour, shown);
  if (!pictures.complete) return;
  const width = pictures.width / tour.points.length, height = pictures.height / 2;
  ["learned", "rebuilt"].forEach((id, row) => {
    const canvas = Object.assign(document.getElementById(id), { width, height });
    canvas.getContext("2d").drawImage(pictures, -shown * width, -row * height);
  });
}

function choose() {
  const tour = tours[chooser.selectedIndex];
  slider.max = tour.points.length - 1;
  pictures.src = tour.pictures;
  draw();
}

function turn(across, down) {
  yaw += across / 100;
  pitch += down / 100;
  draw();
}

pictures.onload = slider.oninput = draw;
chooser.onchange = choose;
space.onpointermove = (event) => event.buttons && turn(event.movementX, event.movementY);
space.onkeydown = (event) => {
  const step = { ArrowLeft: [-10, 0], ArrowRight: [10, 0], ArrowUp: [0, -10], ArrowDown: [0, 10] }[event.key];
  if (step) {
    event.preventDefault();
    turn(...step);
  }
};
choose();
