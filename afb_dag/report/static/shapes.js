// The three.js objects that the viewer is made of, each in its body's frame.
"use strict";
window.afb_shapes = (() => {
  const TONES = { error: 0xd92020, warning: 0xe08a00, info: 0x1559b7, passed: 0x0a8f3c };
  const GAMMA = 2.2;
  const onTop = { depthTest: false, transparent: true };
  const unpack = (text, Type) => new Type(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
  const matrix = (rows) => new THREE.Matrix4().set(...rows.flat());
  const points = (values) => new THREE.BufferGeometry().setAttribute("position", new THREE.BufferAttribute(Float32Array.from(values), 3));

  function geometryOf(piece) {
    const faces = new THREE.BufferAttribute(unpack(piece.faces, Uint32Array), 1);
    return points(unpack(piece.points, Float32Array)).setIndex(faces).toNonIndexed();
  }

  function mesh(piece, surface = {}) {
    const geometry = geometryOf(piece);
    const material = new THREE.MeshLambertMaterial({ flatShading: true, side: THREE.DoubleSide, vertexColors: "colours" in piece });
    material.color.setRGB(...(surface.colour ?? (piece.colours ? [1, 1, 1] : [0.6, 0.55, 0.48])));
    material.userData.opacity = Math.max(surface.opacity ?? 1, 0.25);
    if (piece.colours) {
      const bytes = unpack(piece.colours, Uint8Array);
      const linear = new Float32Array(3 * bytes.length).map((_, i) => (bytes[3 * Math.floor(i / 9) + (i % 3)] / 255) ** GAMMA);
      geometry.setAttribute("color", new THREE.BufferAttribute(linear, 3));
    }
    if (piece.uvs && surface.texture) {
      geometry.setAttribute("uv", new THREE.BufferAttribute(unpack(piece.uvs, Float32Array), 2));
      material.map = surface.texture;
    }
    return new THREE.Mesh(geometry, material);
  }

  // Each corner has its share of the scale. That is interpolated and then looked up, so every colour is on the scale.
  function heatMap(piece, ramp) {
    const object = mesh(piece, { colour: [1, 1, 1] });
    const shares = unpack(piece.shares, Uint8Array);
    const uvs = new Float32Array(2 * shares.length).map((_, i) => shares[i >> 1] / 255);
    object.geometry.setAttribute("uv", new THREE.BufferAttribute(uvs, 2));
    object.material.map = ramp;
    return object;
  }

  function ramp(colours) {
    const canvas = Object.assign(document.createElement("canvas"), { width: 256, height: 1 });
    const context = canvas.getContext("2d");
    const gradient = context.createLinearGradient(0, 0, canvas.width, 0);
    colours.forEach((colour, i) => gradient.addColorStop(i / (colours.length - 1), colour));
    context.fillStyle = gradient;
    context.fillRect(0, 0, canvas.width, 1);
    return Object.assign(new THREE.CanvasTexture(canvas), { colorSpace: THREE.SRGBColorSpace, generateMipmaps: false, minFilter: THREE.LinearFilter });
  }

  function patch(piece) {
    const material = new THREE.MeshLambertMaterial({ color: 0x19c25c, flatShading: true, side: THREE.DoubleSide });
    return new THREE.Mesh(geometryOf(piece), material);
  }

  function dots(places, color, size = 7) {
    return new THREE.Points(points(places.flat()), new THREE.PointsMaterial({ color, size, sizeAttenuation: false, ...onTop }));
  }

  // A ring, which leaves the place itself to be seen.
  function pin(place, tone) {
    const canvas = Object.assign(document.createElement("canvas"), { width: 64, height: 64 });
    const context = canvas.getContext("2d");
    context.arc(32, 32, 23, 0, 2 * Math.PI);
    for (const [strokeStyle, lineWidth] of [["#fff", 16], [new THREE.Color(TONES[tone]).getStyle(), 9]]) {
      Object.assign(context, { strokeStyle, lineWidth }).stroke();
    }
    const object = dots([[0, 0, 0]], 0xffffff);
    object.material.map = Object.assign(new THREE.CanvasTexture(canvas), { colorSpace: THREE.SRGBColorSpace });
    object.position.set(...place);
    object.renderOrder = 1;
    return object;
  }

  function placed(object, rows) {
    object.applyMatrix4(matrix(rows));
    return object;
  }

  function inertia({ frame, radii }) {
    const material = new THREE.MeshBasicMaterial({ color: 0x7b3fe4, opacity: 0.25, wireframe: true, ...onTop });
    const ellipsoid = new THREE.Mesh(new THREE.SphereGeometry(1, 24, 12), material);
    ellipsoid.scale.set(...radii);
    const axes = new THREE.AxesHelper(1.2 * Math.max(...radii));
    Object.assign(axes.material, onTop);
    return placed(new THREE.Group().add(ellipsoid, axes, dots([[0, 0, 0]], 0x111111)), frame);
  }

  function grasp({ frame, width, passed }) {
    const [half, finger] = [width / 2, 0.04];
    const fork = [[0, -half, 0], [0, -half, -finger], [0, half, 0], [0, half, -finger], [0, -half, -finger], [0, half, -finger], [0, 0, -finger], [0, 0, -2 * finger]];
    return placed(new THREE.LineSegments(points(fork.flat()), new THREE.LineBasicMaterial({ color: passed ? TONES.passed : TONES.error, ...onTop })), frame);
  }

  return { TONES, matrix, mesh, heatMap, ramp, patch, dots, pin, inertia, grasp };
})();
