// What the sphere and the map share.

const RADIANS = Math.PI / 180;
const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const range = (from, to, step) => Array.from({ length: Math.round((to - from) / step) + 1 }, (_, i) => from + i * step);

// Lines of [longitude, latitude], in degrees.
const meridian = longitude => range(-90, 90, 5).map(latitude => [longitude, latitude]);
const graticule = [
  ...range(-150, 180, 30).map(meridian),
  ...range(-60, 60, 30).map(latitude => range(-180, 180, 5).map(longitude => [longitude, latitude])),
];
// Each ring of coastlines.json holds steps of longitude and latitude, in tenths of a degree.
const land = coastlines.map(steps => {
  const ring = [];
  for (let i = 0, longitude = 0, latitude = 0; i < steps.length; i += 2) {
    ring.push([(longitude += steps[i]) / 10, (latitude += steps[i + 1]) / 10]);
  }
  return ring;
});

function pointsOf(cone, set) {
  const xyz = cone[set];
  return Array.from({ length: xyz.length / 3 }, (_, i) => xyz.slice(3 * i, 3 * i + 3).map(value => value / 1e4));
}

// A single class takes the colour of its set.
function inkOf(index, set) {
  return colour(scene.cones.length > 1 ? `class-${index}` : set === "generated" ? "generated" : "real");
}

function trace(pen, points) {
  points.forEach(([x, y], i) => (i ? pen.lineTo(x, y) : pen.moveTo(x, y)));
}

function dot(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

// Calls draw(pen, width, set) for each canvas of a section whenever its size or the theme changes, with the origin
// in the middle. Returns a function that draws them again.
function keepDrawn(section, draw) {
  const canvases = [...section.querySelectorAll("canvas")];
  const redraw = () => canvases.forEach(canvas => {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, canvas.width / 2, canvas.height / 2);
    draw(pen, canvas.clientWidth, canvas.dataset.set);
  });
  new ResizeObserver(redraw).observe(section);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  redraw();
  return redraw;
}
