// The library's table. Only one page of rows is in the document, so it stays quick at any size.
"use strict";
(() => {
  const PAGE = 100;
  const COLUMNS = [
    ["name", "item"], ["status", "status"], ["longest_m", "longest side (m)"], ["mass_kg", "mass (kg)"],
    ["hulls", "hulls"], ["collider_error_mm", "collider error (mm)"], ["triangles", "triangles"], ["joints", "joints"],
    ["warnings", "warnings"], ["material", "material"], ["tags", "tags"],
  ];
  const ENGINES = [["engine_mujoco", "MuJoCo"], ["engine_physx", "PhysX"], ["engine_bullet", "Bullet"]];
  const tried = ENGINES.filter(([key]) => window.afb_items.some((item) => item[key]));
  if (tried.length > 1) COLUMNS.splice(2, 0, ...tried);
  const COMPARE = { "<": (a, b) => a < b, ">": (a, b) => a > b, "<=": (a, b) => a <= b, ">=": (a, b) => a >= b, "=": (a, b) => a === b, "==": (a, b) => a === b, "!=": (a, b) => a !== b };
  const UNIT = /_(kg|mm|m|s|deg)$/;
  const items = window.afb_items;
  const keys = [...new Set(items.flatMap(Object.keys))].filter((key) => key !== "pictured");
  // The view is kept in the history, so that Back restores all of it.
  const view = { filter: "", status: null, key: "name", direction: 1, page: 0, ...history.state };
  const order = new Intl.Collator(undefined, { numeric: true });
  const byId = (id) => document.getElementById(id);
  const isNumeric = Object.fromEntries(COLUMNS.map(([key]) => [key, items.some((item) => typeof item[key] === "number")]));
  const words = new Map(items.map((item) => [item, [...Object.values(item), item.stale && "stale"].filter((v) => typeof v === "string").join(" ").toLowerCase()]));

  function add(parent, tag, properties = {}) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
  }

  const hasStatus = (item, status) => item.status === status || (status === "stale" && item.stale);

  // A column by its name, or by its name without the unit.
  function column(name) {
    const found = keys.find((key) => key === name) ?? keys.find((key) => key.replace(UNIT, "") === name);
    const similar = keys.filter((key) => key.includes(name));
    if (!found) throw new RangeError(`There is no column “${name}”. Choose from ${(similar.length ? similar : keys).join(", ")}.`);
    return found;
  }

  function test(term) {
    const [, name, sign, wanted] = term.match(/^(\w+)([<>!=]?=|[<>])(.*)$/) || [];
    if (!name) return (item) => words.get(item).includes(term);
    const key = column(name);
    if (!wanted) return () => true;
    if (items.some((item) => typeof item[key] === "number")) {
      if (Number.isNaN(Number(wanted))) throw new RangeError(`${key} is a number, such as 0.5, and “${wanted}” is none.`);
      return (item) => item[key] != null && COMPARE[sign](item[key], Number(wanted));
    }
    if (/[<>]/.test(sign)) throw new RangeError(`${key} holds words, so it takes only = and !=.`);
    const text = wanted.replace(/^["']|["']$/g, "");
    const values = (item) => String(item[key] ?? "").toLowerCase();
    const equals = (item) => (key === "status" ? hasStatus(item, text) : values(item) === text || values(item).split(/,? /).includes(text));
    return (item) => equals(item) === (sign !== "!=");
  }

  function matching() {
    byId("complaint").textContent = "";
    try {
      const tests = view.filter.toLowerCase().replace(/\s*([<>!=]?=|[<>])\s*/g, "$1").split(/\s+/).filter(Boolean).map(test);
      return items.filter((item) => (!view.status || hasStatus(item, view.status)) && tests.every((passes) => passes(item)));
    } catch (error) {
      byId("complaint").textContent = error.message;
      return [];
    }
  }

  function compare(first, second) {
    const [a, b] = [first[view.key], second[view.key]];
    if (a == null || b == null) return (a == null) - (b == null);
    return view.direction * (isNumeric[view.key] ? a - b : order.compare(a, b));
  }

  function addRow(body, item) {
    const row = add(body, "tr");
    const folder = `items/${encodeURIComponent(item.name)}`;
    const link = (parent, properties) => add(parent, item.status === "unbuilt" ? "span" : "a", { href: `${folder}/index.html`, ...properties });
    const picture = link(add(row, "td"), { tabIndex: -1 });
    if (item.pictured) add(picture, "img", { src: `${folder}/thumbnail.png`, loading: "lazy", alt: "" });
    for (const [key] of COLUMNS) {
      const cell = add(row, "td", { className: isNumeric[key] ? "number" : "" });
      const value = item[key] ?? "";
      if (key === "name") {
        link(cell, { textContent: value });
        add(cell, "div", { className: "quiet", textContent: item.problem });
      } else if (key === "status") {
        const statuses = new Set(item.stale && value !== "unbuilt" ? [value, "stale"] : [value]);
        for (const status of statuses) add(cell, "span", { className: `badge ${status}`, textContent: status });
      } else if (key.startsWith("engine_") && value) {
        add(cell, "span", { className: `badge ${value}`, textContent: value });
      } else {
        cell.textContent = typeof value !== "number" ? value : Number.isInteger(value) ? value.toLocaleString("en") : value.toPrecision(3);
        if (key === "mass_kg" && item.mass_guessed) add(cell, "span", { className: "quiet", textContent: " (guess)" });
      }
    }
  }

  function show(change) {
    Object.assign(view, { page: 0 }, change);
    history.replaceState(view, "");
    const rows = matching().sort(compare);
    const [start, end] = [view.page * PAGE, Math.min(rows.length, (view.page + 1) * PAGE)];
    const body = byId("items").tBodies[0];
    body.replaceChildren();
    rows.slice(start, end).forEach((item) => addRow(body, item));
    byId("shown").textContent = rows.length ? `${start + 1} to ${end} of ${rows.length}` : "No item matches.";
    byId("previous").disabled = start === 0;
    byId("next").disabled = end === rows.length;
    for (const button of byId("statuses").children) button.ariaPressed = String(button.status === view.status);
    for (const title of byId("items").tHead.rows[0].cells) {
      title.ariaSort = title.key === view.key ? (view.direction > 0 ? "ascending" : "descending") : null;
    }
  }

  const header = byId("items").tHead.rows[0];
  add(header, "th");
  for (const [key, textContent] of COLUMNS) {
    const onclick = () => show({ key, direction: view.key === key ? -view.direction : 1 });
    add(add(header, "th", { key, className: isNumeric[key] ? "number" : "" }), "button", { textContent, title: key, onclick });
  }
  for (const status of [null, "released", "draft", "stale", "failed", "blocked", "unbuilt"]) {
    const count = items.filter((item) => !status || hasStatus(item, status)).length;
    if (count) add(byId("statuses"), "button", { status, textContent: `${count} ${status ?? "in all"}`, onclick: () => show({ status }) });
  }
  byId("filter").oninput = () => show({ filter: byId("filter").value });
  byId("previous").onclick = () => show({ page: view.page - 1 });
  byId("next").onclick = () => show({ page: view.page + 1 });
  byId("filter").value = view.filter;
  show({ page: view.page });
})();
