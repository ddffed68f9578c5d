// The three.js view of one item. Each body is a group in its own frame, holding one child for each layer.
"use strict";
(() => {
  const MODES = {
    surface: ["Surface", "Drag to turn, scroll to zoom, right-drag to move."],
    hulls: ["Hulls", "Each convex shape of the collider has a colour of its own."],
    colliderError: ["Collider error", "The collider, by how far it stands out from the surface into free space."],
    surfaceError: ["Surface error", "The surface, by how far it is left outside the collider."],
  };
  const OVERLAYS = {
    places: ["Markers", "A ring marks each finding that has a place. Click a finding to go there."],
    patch: ["Repair patches", "Green is the surface that repairs added."],
    defects: ["Defects and repairs", "Red marks a defect of the source, and green a repair."],
    inertia: ["Mass and inertia", "The ellipsoid has the same mass and inertia; its axes cross at the centre of mass."],
    grasps: ["Grasps", "Green grasps passed, and red ones did not."],
  };
  const PIN_PX = { plain: 14, chosen: 34 };
  const [data, shapes] = [window.afb_scene, window.afb_shapes];
  const byId = (id) => document.getElementById(id);
  const canvas = document.querySelector("#viewer canvas");
  const scene = new THREE.Scene();
  const layers = {};
  const bodies = new Map();
  const chosen = { mode: "surface", overlays: new Set(["places"]), marker: null, seeThrough: false };
  const q = { ...data.rest };

  function add(parent, tag, properties) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
  }

  function put(group, layer, objects) {
    for (const object of objects) {
      group.add(object);
      (layers[layer] ??= []).push(object);
    }
  }

  function addBody(body, ramp) {
    const group = new THREE.Group();
    put(group, "surface", body.pieces.map((piece) => shapes.mesh(piece, data.surfaces[piece.surface])));
    if (body.hulls) put(group, "hulls", [shapes.mesh(body.hulls)]);
    for (const layer of ["colliderError", "surfaceError"]) if (body[layer]) put(group, layer, [shapes.heatMap(body[layer], ramp)]);
    if (body.patch) put(group, "patch", [shapes.patch(body.patch)]);
    if (body.defects.length + body.repairs.length) {
      put(group, "defects", [shapes.dots(body.repairs, shapes.TONES.passed), shapes.dots(body.defects, shapes.TONES.error)]);
    }
    if (body.inertia) put(group, "inertia", [shapes.inertia(body.inertia)]);
    put(group, "grasps", body.grasps.map(shapes.grasp));
    group.matrixAutoUpdate = false;
    bodies.set(body.name, { group, frame: shapes.matrix(body.frame) });
    scene.add(group);
  }

  function pose(coordinates) {
    // Joint lines are in the item's frame and reference pose, so their motions compose from the root outwards.
    const motions = new Map();
    for (const joint of data.joints) {
      const [anchor, axis, motion] = [new THREE.Vector3(...joint.anchor), new THREE.Vector3(...joint.axis), new THREE.Matrix4()];
      if (joint.kind === "prismatic") motion.makeTranslation(axis.multiplyScalar(coordinates[joint.name]));
      if (joint.kind === "revolute") {
        motion.makeRotationAxis(axis, coordinates[joint.name]);
        motion.setPosition(anchor.clone().sub(anchor.clone().applyMatrix4(motion)));
      }
      motions.set(joint.child, motion.premultiply(motions.get(joint.parent) ?? new THREE.Matrix4()));
    }
    for (const [name, { group, frame }] of bodies) {
      group.matrix.multiplyMatrices(motions.get(name) ?? new THREE.Matrix4(), frame);
      group.updateMatrixWorld(true);
    }
  }

  // Each slider's joints move by as much as they do when it moves alone.
  function slid(step) {
    const coordinates = { ...data.rest };
    for (const slider of data.sliders) {
      for (const [joint, values] of Object.entries(slider.coordinates)) coordinates[joint] += values[step(slider)] - data.rest[joint];
    }
    return coordinates;
  }

  function setPose(coordinates) {
    pose(Object.assign(q, coordinates));
    for (const { name, values, input, output } of data.sliders) {
      const distances = values.map((value) => Math.abs(value - q[name]));
      const turns = data.joints.find((joint) => joint.name === name).kind === "revolute";
      input.value = distances.indexOf(Math.min(...distances));
      output.textContent = turns ? `${((q[name] * 180) / Math.PI).toFixed(1)}°` : `${(q[name] * 1000).toFixed(1)} mm`;
    }
  }

  function addSlider(slider) {
    const label = add(byId("sliders"), "label", { textContent: slider.name });
    slider.input = add(label, "input", { type: "range", max: slider.values.length - 1 });
    slider.output = add(label, "output");
    slider.input.oninput = () => {
      setPose(slid(({ input }) => input.valueAsNumber));
      draw();
    };
  }

  function showLayers(legend) {
    const isFaint = chosen.seeThrough || chosen.overlays.has("inertia");
    for (const [layer, objects] of Object.entries(layers)) {
      for (const object of objects) {
        object.visible = layer === chosen.mode || chosen.overlays.has(layer);
        if (!(layer in MODES)) continue;
        const opacity = object.material.userData.opacity * (isFaint ? 0.45 : 1);
        Object.assign(object.material, { opacity, transparent: opacity < 1, depthWrite: !isFaint, needsUpdate: true });
      }
    }
    for (const marker of data.markers) marker.pin.material.size = marker === chosen.marker ? PIN_PX.chosen : PIN_PX.plain;
    for (const button of document.querySelectorAll(".controls button")) button.ariaPressed = String(layers[button.value][0].visible);
    byId("scale").hidden = !chosen.mode.endsWith("Error");
    byId("legend").textContent = legend;
    draw();
  }

  function addButtons(parent, choices, choose) {
    for (const [value, [textContent, legend]] of Object.entries(choices)) {
      const onclick = () => {
        chosen.seeThrough = false;
        choose(value);
        showLayers(legend);
      };
      if (layers[value]) add(byId(parent), "button", { value, textContent, onclick });
    }
  }

  function addScale({ top_mm, colours }) {
    byId("scale").firstChild.style.background = `linear-gradient(to right, ${colours})`;
    for (const share of [0, 0.5, 1]) add(byId("scale").lastChild, "span", { textContent: `${Number((share * top_mm).toPrecision(3))} mm` });
  }

  // Goes to a marker: its pose, its layer, and the first of these views in which nothing hides it.
  function go(marker) {
    setPose(marker.coordinates ?? data.rest);
    chosen.mode = marker.layer in MODES && layers[marker.layer] ? marker.layer : "surface";
    chosen.overlays.add("places").add(marker.layer in OVERLAYS ? marker.layer : "places");
    const target = marker.pin.getWorldPosition(new THREE.Vector3());
    const sides = [1, -1].flatMap((z) => [-1, 1].flatMap((y) => [1, -1].map((x) => new THREE.Vector3(0.55 * x, 0.68 * y, 0.48 * z))));
    // Steep views see the inner wall of a vessel.
    const steep = [1, -1].flatMap((z) => [0.5, 0.15].flatMap((lean) => [[0, -lean, z], [lean, 0, z], [0, lean, z], [-lean, 0, z]]));
    const axes = [...steep, [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]].map((axis) => new THREE.Vector3(...axis));
    const outwards = target.clone().sub(center).addScaledVector(sides[0], radius / 4);
    const views = [outwards, ...sides, ...axes].map((view) => view.normalize());
    const clear = views.find((view) => !new THREE.Raycaster(target, view, radius / 100).intersectObjects(layers[chosen.mode]).length);
    Object.assign(chosen, { marker, seeThrough: !clear });
    controls.target.copy(target);
    camera.position.copy(target).addScaledVector(clear ?? views[0], radius * 3);
    controls.update();
    showLayers(marker.text);
    byId("viewer").scrollIntoView();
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
    for (const element of [canvas, ...document.querySelectorAll(".go")]) element.remove();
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
  const ramp = shapes.ramp(data.scale.colours);
  data.bodies.forEach((body) => addBody(body, ramp));
  data.sliders.forEach(addSlider);
  addScale(data.scale);
  for (const marker of data.markers) {
    marker.pin = shapes.pin(marker.point, marker.tone);
    put(bodies.get(marker.body)?.group ?? scene, "places", [marker.pin]);
  }

  // The view holds the item at both ends of its ranges, and at rest.
  const bounds = new THREE.Box3();
  for (const coordinates of [slid(() => 0), slid(({ values }) => values.length - 1), data.rest]) {
    setPose(coordinates);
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
  for (const element of document.querySelectorAll("[data-marker]")) element.onclick = () => go(data.markers[element.dataset.marker]);
  showLayers(MODES.surface[1]);
  window.afb_viewer = { bodies, controls };
})();
