// The three.js view of one item. Each body is a group in its own frame, holding one child for each layer.
"use strict";
(() => {
  const MODES = {
    surface: ["Surface", "Drag to turn, scroll to zoom, right-drag to move."],
    hulls: ["Hulls", "Each convex shape of the collider has a colour of its own."],
    colliderError: ["Collider error", "The collider by its distance from the surface: blue is none, red is the tolerance."],
    surfaceError: ["Surface error", "The surface by its distance from the collider: blue is none, red is the tolerance."],
  };
  const OVERLAYS = {
    defects: ["Defects and repairs", "Red marks a defect of the source, and green a repair."],
    inertia: ["Mass and inertia", "The ellipsoid has the same mass and inertia; its axes cross at the centre of mass."],
    grasps: ["Grasps", "Green grasps passed, and red ones did not."],
  };
  const data = window.afb_scene;
  const byId = (id) => document.getElementById(id);
  const canvas = document.querySelector("#viewer canvas");
  const scene = new THREE.Scene();
  const layers = {};
  const bodies = new Map();
  const chosen = { mode: "surface", overlays: new Set() };

  const unpack = (text, Type) => new Type(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
  const matrix = (rows) => new THREE.Matrix4().set(...rows.flat());
  const points = (values) => new THREE.BufferGeometry().setAttribute("position", new THREE.BufferAttribute(Float32Array.from(values), 3));
  const onTop = { depthTest: false, transparent: true };

  function add(parent, tag, properties) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
  }

  function mesh(piece, surface = {}) {
    const faces = new THREE.BufferAttribute(unpack(piece.faces, Uint32Array), 1);
    const geometry = points(unpack(piece.points, Float32Array)).setIndex(faces).toNonIndexed();
    const material = new THREE.MeshLambertMaterial({ flatShading: true, side: THREE.DoubleSide, vertexColors: "colours" in piece });
    material.color.setRGB(...(surface.colour ?? (piece.colours ? [1, 1, 1] : [0.6, 0.55, 0.48])));
    material.userData.opacity = Math.max(surface.opacity ?? 1, 0.25);
    if (piece.colours) {
      const bytes = unpack(piece.colours, Uint8Array);
      const linear = new Float32Array(3 * bytes.length).map((_, i) => (bytes[3 * Math.floor(i / 9) + (i % 3)] / 255) ** 2.2);
      geometry.setAttribute("color", new THREE.BufferAttribute(linear, 3));
    }
    if (piece.uvs && surface.texture) {
      geometry.setAttribute("uv", new THREE.BufferAttribute(unpack(piece.uvs, Float32Array), 2));
      material.map = surface.texture;
    }
    return new THREE.Mesh(geometry, material);
  }

  function marks(places, color) {
    return new THREE.Points(points(places.flat()), new THREE.PointsMaterial({ color, size: 7, sizeAttenuation: false, ...onTop }));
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
    return placed(new THREE.Group().add(ellipsoid, axes, marks([[0, 0, 0]], 0x111111)), frame);
  }

  function grasp({ frame, width, passed }) {
    const [half, finger] = [width / 2, 0.04];
    const fork = [[0, -half, 0], [0, -half, -finger], [0, half, 0], [0, half, -finger], [0, -half, -finger], [0, half, -finger], [0, 0, -finger], [0, 0, -2 * finger]];
    return placed(new THREE.LineSegments(points(fork.flat()), new THREE.LineBasicMaterial({ color: passed ? 0x0a8f3c : 0xd92020, ...onTop })), frame);
  }

  function addBody(body) {
    const group = new THREE.Group();
    const put = (layer, objects) => objects.forEach((object) => { group.add(object); (layers[layer] ??= []).push(object); });
    put("surface", body.pieces.map((piece) => mesh(piece, data.surfaces[piece.surface])));
    for (const layer of ["hulls", "colliderError", "surfaceError"]) if (body[layer]) put(layer, [mesh(body[layer])]);
    if (body.defects.length + body.repairs.length) put("defects", [marks(body.repairs, 0x0a8f3c), marks(body.defects, 0xd92020)]);
    if (body.inertia) put("inertia", [inertia(body.inertia)]);
    put("grasps", body.grasps.map(grasp));
    group.matrixAutoUpdate = false;
    bodies.set(body.name, { group, frame: matrix(body.frame) });
    scene.add(group);
  }

  // `step` gives a slider's position, or nothing for one that is at rest.
  function pose(step = (slider) => slider.step) {
    const q = { ...data.rest };
    for (const slider of data.sliders.filter((slider) => step(slider) !== undefined)) {
      for (const [joint, values] of Object.entries(slider.coordinates)) q[joint] += values[step(slider)] - data.rest[joint];
    }
    // Joint lines are in the item's frame and reference pose, so their motions compose from the root outwards.
    const motions = new Map();
    for (const joint of data.joints) {
      const [anchor, axis, motion] = [new THREE.Vector3(...joint.anchor), new THREE.Vector3(...joint.axis), new THREE.Matrix4()];
      if (joint.kind === "prismatic") motion.makeTranslation(axis.multiplyScalar(q[joint.name]));
      if (joint.kind === "revolute") {
        motion.makeRotationAxis(axis, q[joint.name]);
        motion.setPosition(anchor.clone().sub(anchor.clone().applyMatrix4(motion)));
      }
      motions.set(joint.child, motion.premultiply(motions.get(joint.parent) ?? new THREE.Matrix4()));
    }
    for (const [name, { group, frame }] of bodies) {
      group.matrix.multiplyMatrices(motions.get(name) ?? new THREE.Matrix4(), frame);
      group.updateMatrixWorld(true);
    }
  }

  function addSlider(slider) {
    const turns = data.joints.find((joint) => joint.name === slider.name).kind === "revolute";
    const shown = (value) => (turns ? `${((value * 180) / Math.PI).toFixed(1)}°` : `${(value * 1000).toFixed(1)} mm`);
    const distances = slider.values.map((value) => Math.abs(value - data.rest[slider.name]));
    const label = add(byId("sliders"), "label", { textContent: slider.name });
    const input = add(label, "input", { type: "range", max: slider.values.length - 1, value: distances.indexOf(Math.min(...distances)) });
    const output = add(label, "output", { textContent: shown(data.rest[slider.name]) });
    input.oninput = () => {
      slider.step = input.valueAsNumber;
      output.textContent = shown(slider.values[slider.step]);
      pose();
      draw();
    };
  }

  function showLayers(legend) {
    for (const [layer, objects] of Object.entries(layers)) {
      for (const object of objects) {
        object.visible = layer === chosen.mode || chosen.overlays.has(layer);
        if (!(layer in MODES)) continue;
        const opacity = object.material.userData.opacity * (chosen.overlays.has("inertia") ? 0.45 : 1);
        Object.assign(object.material, { opacity, transparent: opacity < 1, needsUpdate: true });
      }
    }
    for (const button of document.querySelectorAll("#viewer button")) button.ariaPressed = String(layers[button.value][0].visible);
    byId("legend").textContent = legend;
    draw();
  }

  function addButtons(parent, choices, choose) {
    for (const [value, [textContent, legend]] of Object.entries(choices)) {
      if (layers[value]) add(byId(parent), "button", { value, textContent, onclick: () => { choose(value); showLayers(legend); } });
    }
  }

  function draw() {
    renderer.setSize(canvas.clientWidth, canvas.clientHeight, false);
    camera.aspect = canvas.clientWidth / canvas.clientHeight;
    camera.updateProjectionMatrix();
    renderer.render(scene, camera);
  }

  let renderer;
  try {
    renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
  } catch {
    canvas.hidden = true;
    byId("legend").textContent = "This browser has no WebGL. The pictures below show the same layers.";
    return;
  }
  renderer.setPixelRatio(devicePixelRatio);
  scene.background = new THREE.Color(0xf5f7f9);
  for (const surface of data.surfaces.filter(({ image }) => image)) {
    surface.texture = new THREE.TextureLoader().load(surface.image, draw);
    Object.assign(surface.texture, { colorSpace: THREE.SRGBColorSpace, wrapS: THREE.RepeatWrapping, wrapT: THREE.RepeatWrapping });
    surface.texture.repeat.set(...surface.repeat);
    surface.texture.offset.set(...surface.offset);
  }
  data.bodies.forEach(addBody);
  data.sliders.forEach(addSlider);

  // The view holds the item at both ends of its ranges, and then at rest.
  const bounds = new THREE.Box3();
  for (const step of [() => 0, (slider) => slider.values.length - 1, () => undefined]) {
    pose(step);
    layers.surface.forEach((object) => bounds.expandByObject(object));
  }
  const { center, radius } = bounds.getBoundingSphere(new THREE.Sphere());
  const camera = new THREE.PerspectiveCamera(30, 1, radius / 50, radius * 100);
  camera.up.set(0, 0, 1);
  camera.position.copy(center).addScaledVector(new THREE.Vector3(0.55, -0.68, 0.48), radius * 4);
  const lamp = new THREE.DirectionalLight(0xffffff, 1.9);
  lamp.position.set(-0.5, 0.8, 1);
  scene.add(new THREE.AmbientLight(0xffffff, 1.2), camera.add(lamp, lamp.target));
  const controls = new THREE.OrbitControls(camera, canvas);
  controls.target.copy(center);
  controls.update();
  controls.addEventListener("change", draw);
  addEventListener("resize", draw);

  addButtons("modes", MODES, (mode) => { chosen.mode = mode; });
  addButtons("overlays", OVERLAYS, (overlay) => chosen.overlays.delete(overlay) || chosen.overlays.add(overlay));
  showLayers(MODES.surface[1]);
})();
