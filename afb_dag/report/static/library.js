// The library's table. Only one page of rows is in the document, so it stays quick at any size.
"use strict";
(() => {
  const PAGE = 100;
  const COLUMNS = [
    ["name", "item"], ["status", "status"], ["longest_m", "longest side (m)"], ["mass_kg", "mass (kg)"],
    ["hulls", "hulls"], ["collider_error_mm", "collider error (mm)"], ["triangles", "triangles"], ["joints", "joints"],
    ["warnings", "warnings"], ["material", "material"], ["tags", "tags"],
  ];
  const COMPARE = { "<": (a, b) => a < b, ">": (a, b) => a > b, "<=": (a, b) => a <= b, ">=": (a, b) => a >= b, "=": (a, b) => a === b };
  const items = window.afb_items;
  const view = { status: null, key: "name", direction: 1, page: 0 };
  const order = new Intl.Collator(undefined, { numeric: true });
  const byId = (id) => document.getElementById(id);
  const isNumeric = Object.fromEntries(COLUMNS.map(([key]) => [key, items.some((item) => typeof item[key] === "number")]));
  const words = new Map(items.map((item) => [item, Object.values(item).filter((v) => typeof v === "string").join(" ").toLowerCase()]));

  function add(parent, tag, properties = {}) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
  }

  function tests(query) {
    return query.toLowerCase().replace(/\s*([<>]=?|=)\s*/g, "$1").split(/\s+/).filter(Boolean).map((term) => {
      const [, key, sign, number] = term.match(/^(\w+)([<>]=?|=)(-?[\d.]+(?:e-?\d+)?)$/) || [];
      return key ? (item) => COMPARE[sign](item[key], Number(number)) : (item) => words.get(item).includes(term);
    });
  }

  function compare(first, second) {
    const [a, b] = [first[view.key], second[view.key]];
    if (a == null || b == null) return (a == null) - (b == null);
    return view.direction * (isNumeric[view.key] ? a - b : order.compare(a, b));
  }

  function addRow(body, item) {
    const row = add(body, "tr");
    const folder = `items/${encodeURIComponent(item.name)}`;
    const picture = add(add(row, "td"), "a", { href: `${folder}/index.html`, tabIndex: -1 });
    if (item.pictured) add(picture, "img", { src: `${folder}/thumbnail.png`, loading: "lazy", alt: "" });
    for (const [key] of COLUMNS) {
      const cell = add(row, "td", { className: isNumeric[key] ? "number" : "" });
      const value = item[key] ?? "";
      if (key === "name") {
        add(cell, "a", { href: `${folder}/index.html`, textContent: value });
        add(cell, "div", { className: "quiet", textContent: item.problem });
      } else if (key === "status") {
        add(cell, "span", { className: `badge ${value}`, textContent: value });
      } else {
        cell.textContent = typeof value !== "number" ? value : Number.isInteger(value) ? value.toLocaleString("en") : value.toPrecision(3);
      }
    }
  }

  function show(change) {
    Object.assign(view, { page: 0 }, change);
    const wanted = tests(byId("filter").value);
    const rows = items.filter((item) => (!view.status || item.status === view.status) && wanted.every((test) => test(item))).sort(compare);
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
  for (const status of [null, "released", "draft", "stale", "failed", "blocked"]) {
    const count = items.filter((item) => !status || item.status === status).length;
    if (count) add(byId("statuses"), "button", { status, textContent: `${count} ${status ?? "in all"}`, onclick: () => show({ status }) });
  }
  byId("filter").oninput = () => show({});
  byId("previous").onclick = () => show({ page: view.page - 1 });
  byId("next").onclick = () => show({ page: view.page + 1 });
  show({});
})();
