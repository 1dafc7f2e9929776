// Two spheres that turn together: held-out rows on one, samples on the other.
{
  const section = document.getElementById("sphere");
  let yaw, pitch;
  const face = ([x, y, z]) => { yaw = Math.atan2(y, x); pitch = Math.asin(z); };

  const onSphere = ([longitude, latitude]) => [
    Math.cos(latitude * RADIANS) * Math.cos(longitude * RADIANS),
    Math.cos(latitude * RADIANS) * Math.sin(longitude * RADIANS),
    Math.sin(latitude * RADIANS),
  ];
  // Tips a vector from the north pole over to the axis.
  const tipTo = ([ax, ay, az], [x, y, z]) => {
    const across = Math.hypot(ax, ay), turn = Math.atan2(ay, ax), out = x * az + z * across;
    return [out * Math.cos(turn) - y * Math.sin(turn), out * Math.sin(turn) + y * Math.cos(turn), z * az - x * across];
  };
  const grid = graticule.map(line => line.map(onSphere));
  const coasts = land.map(ring => ring.map(onSphere));
  const cones = scene.cones.map(cone => ({
    ...cone,
    ring: range(0, 360, 4).map(longitude => tipTo(cone.axis, onSphere([longitude, 90 - cone.radius / RADIANS]))),
    heldOut: pointsOf(cone, "heldOut"),
    generated: pointsOf(cone, "generated"),
  }));

  function draw(pen, width, set) {
    const radius = 0.47 * width;
    const [cosYaw, sinYaw, cosPitch, sinPitch] = [Math.cos(yaw), Math.sin(yaw), Math.cos(pitch), Math.sin(pitch)];
    // Gives x and y on the canvas, and the height toward the viewer.
    const project = ([x, y, z]) => {
      const front = x * cosYaw + y * sinYaw;
      return [radius * (y * cosYaw - x * sinYaw), radius * (front * sinPitch - z * cosPitch), front * cosPitch + z * sinPitch];
    };
    const strokeNearSide = (lines, ink, thickness) => {
      pen.beginPath();
      for (const line of lines) {
        line.map(project).forEach(([x, y, height], i, all) => (i && height > 0 && all[i - 1][2] > 0 ? pen.lineTo(x, y) : pen.moveTo(x, y)));
      }
      Object.assign(pen, { strokeStyle: ink, lineWidth: thickness, globalAlpha: 1 }).stroke();
    };

    const shade = pen.createRadialGradient(-0.35 * radius, -0.4 * radius, 0.1 * radius, 0, 0, radius);
    shade.addColorStop(0, colour("globe-light"));
    shade.addColorStop(1, colour("globe-dark"));
    pen.fillStyle = shade;
    dot(pen, 0, 0, radius);
    strokeNearSide(grid, colour("graticule"), 0.6);
    strokeNearSide(coasts, colour("muted"), 0.8);

    const points = cones.reduce((sum, cone) => sum + cone.generated.length + cone.heldOut.length, 0);
    const size = Math.max(1.1, width / (points < 1000 ? 160 : points < 5000 ? 240 : 320));
    cones.forEach((cone, index) => {
      const ink = (pen.fillStyle = inkOf(index, set)), ring = cone.ring.map(project);
      if (!scene.exact && ring.some(([, , height]) => height > 0)) {
        // The part of a cap that is round the back is pressed onto the rim.
        pen.beginPath();
        trace(pen, ring.map(([x, y, height]) => (height > 0 ? [x, y] : [x, y].map(v => (v * radius) / Math.hypot(x, y)))));
        pen.globalAlpha = 0.13;
        pen.fill();
      }
      strokeNearSide([cone.ring], ink, 1.5);
      for (const [x, y, height] of cone[set].map(project)) {
        pen.globalAlpha = height > 0 ? 0.5 + 0.35 * height : scene.earth ? 0 : 0.06;
        dot(pen, x, y, size);
      }
    });

    Object.assign(pen, { font: "600 13px system-ui, sans-serif", textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    Object.assign(pen, { lineWidth: 4, strokeStyle: colour("card"), fillStyle: colour("ink"), globalAlpha: 1 });
    for (const { axis, label } of cones.length > 1 ? cones : []) {
      const [x, y, height] = project(axis), letters = [...label], text = letters.length > 14 ? `${letters.slice(0, 13).join("")}…` : label;
      if (height > 0.25) {
        pen.strokeText(text, x, y);
        pen.fillText(text, x, y);
      }
    }
  }

  face((cones.find(cone => cone.atFault) ?? cones[0]).axis);
  if (scene.earth) pitch = Math.max(-0.5, Math.min(0.5, pitch));
  else if (cones.length > 1) [yaw, pitch] = [yaw + 0.35, 0.8 * pitch + 0.15];
  const redraw = keepDrawn(section, draw);
  const turn = (right, down) => {
    yaw -= right;
    pitch = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, pitch + down));
    redraw();
  };

  for (const canvas of section.querySelectorAll("canvas")) {
    let last;
    canvas.onpointerdown = event => canvas.setPointerCapture((last = event).pointerId);
    canvas.onpointermove = event => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      const perPixel = 2.2 / canvas.clientWidth;
      turn((event.clientX - last.clientX) * perPixel, (event.clientY - last.clientY) * perPixel);
      last = event;
    };
    canvas.onkeydown = event => {
      const step = { ArrowLeft: [-0.15, 0], ArrowRight: [0.15, 0], ArrowUp: [0, -0.15], ArrowDown: [0, 0.15] }[event.key];
      if (!step) return;
      event.preventDefault();
      turn(...step);
    };
  }
  section.querySelectorAll(".chips button").forEach((button, index) => {
    button.onclick = () => { face(cones[index].axis); redraw(); };
  });
}
