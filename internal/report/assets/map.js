// Held-out rows and samples on two flat maps.
{
  // Equal Earth (Šavrič, Patterson and Jenny 2018).
  const [A1, A2, A3, A4] = [1.340264, -0.081106, 0.000893, 0.003796], M = Math.sqrt(3) / 2;
  const equalEarth = ([longitude, latitude]) => {
    const t = Math.asin(M * Math.sin(latitude * RADIANS));
    return [
      (longitude * RADIANS * Math.cos(t)) / (M * (A1 + 3 * A2 * t ** 2 + 7 * A3 * t ** 6 + 9 * A4 * t ** 8)),
      -(A1 * t + A2 * t ** 3 + A3 * t ** 7 + A4 * t ** 9),
    ];
  };

  keepDrawn(document.getElementById("map"), (pen, width, set) => {
    const scale = (0.495 * width) / equalEarth([180, 0])[0];
    const project = place => equalEarth(place).map(value => value * scale);
    const outline = lines => {
      pen.beginPath();
      lines.forEach(line => trace(pen, line.map(project)));
    };

    outline([[...meridian(-180), ...meridian(180).reverse()]]);
    pen.fillStyle = colour("sea");
    pen.fill();
    pen.clip();
    // A coast that crosses the edge of the map goes on past ±180°, and its copy comes in from the other side.
    outline([-360, 0, 360].flatMap(shift => land.map(ring => ring.map(([longitude, latitude]) => [longitude + shift, latitude]))));
    pen.fillStyle = colour("land");
    pen.fill();
    outline(graticule);
    Object.assign(pen, { strokeStyle: colour("graticule"), lineWidth: 0.5 }).stroke();

    pen.globalAlpha = 0.65;
    scene.cones.forEach((cone, index) => {
      pen.fillStyle = inkOf(index, set);
      for (const [x, y, z] of pointsOf(cone, set)) {
        dot(pen, ...project([Math.atan2(y, x) / RADIANS, Math.atan2(z, Math.hypot(x, y)) / RADIANS]), Math.max(1.1, width / 340));
      }
    });
  });
}
