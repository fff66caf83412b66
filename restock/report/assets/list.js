// The list of series: searched, filtered and sorted in memory, and drawn a page at a time.

const PAGE = 15;
const REMARKS_SHOWN = 5;
const rows = jsonOf("rows").map((values, index) => {
  const row = { index };
  data.columns.forEach((name, column) => (row[name] = values[column]));
  return row;
});
const remarks = jsonOf("remarks");
const supplierNames = new Map(rows.filter((row) => row.supplier_name).map((row) => [row.supplier, row.supplier_name]));
const supplierLabel = (id) => supplierNames.get(id) ?? (id || "No supplier");
const sourceOf = (row) => row.source || (row.supplier && supplierLabel(row.supplier));
const hasStock = byId("orders").dataset.stocked !== "0";
const collator = new Intl.Collator("en", { numeric: true });
const isBlank = (value) => value == null || value === "";
const isShort = (row) => row.risk_before_arrival >= data.likely && row.status !== "discontinued";
const hasStatus = (status) => (row) => row.status === status;

const noted = (figure, note) => element("span", {}, figure, note ? element("small", {}, note) : null);
const ifOrdered = (name) => (row) => (row.order_quantity > 0 ? row[name] : null);
const words = (label, value, wide) => ({ label, value, wide, isText: true, cell: value });
const figure = (label, value, cell, wide) => ({ label, value, cell: (row) => cell(value(row), row), wide });
const alarming = (text, row) => element("span", { class: isShort(row) ? "toned critical" : null }, text);
const timing = (row) => ({ wait: `on ${shortDate(row.order_day)}`, urgent: "urgent", transfer: list.view !== "transfer" && "transfer", placed: "recorded" })[row.status];

const COLUMNS = {
  item: { ...words("Item", (row) => row.name || row.item), cell: (row) => element("button", {}, noted(row.name || row.item, row.name && row.item)) },
  location: words("Location", (row) => row.location),
  supplier: words("Supplier", sourceOf, true),
  stock: figure("On hand", (row) => row.on_hand, (units, row) => noted(exact(units), row.on_order && `+ ${exact(row.on_order)} due`)),
  days: figure("Days left", (row) => row.days_of_stock, (days, row) => alarming(days > 999 ? "999+" : whole(days), row), true),
  order: figure("Order", ifOrdered("order_quantity"), (units, row) => noted(element("b", {}, exact(units)), [packsOf(row), timing(row)].filter(Boolean).join(", "))),
  value: figure("Value", ifOrdered("order_value"), money),
  arrives: figure("Arrives", ifOrdered("arrival_day"), shortDate),
  money: figure("At risk", (row) => row.money_at_risk, money),
  risk: figure("Risk", (row) => row.risk_before_arrival, (risk, row) => noted(alarming(chance(risk), row), `before ${shortDate(row.arrival_day)}`)),
  excess: figure("Excess", (row) => row.excess_value, (value) => element("b", {}, money(value))),
  level: figure("Stock up to", (row) => row.order_up_to, (units) => element("b", {}, exact(units))),
  reorder: figure("Reorder at", (row) => row.reorder_point, exact),
  demand: figure("Expected demand", (row) => row.demand_mean, rough),
  cover: figure("Days covered", (row) => row.cover_days, whole),
};
const filled = new Set(Object.keys(COLUMNS).filter((name) => rows.some((row) => !isBlank(COLUMNS[name].value(row)))));
const USUAL_FIGURES = hasStock ? ["stock", "days", "order", "value", "arrives", "money"] : ["level", "reorder", "demand", "cover"];
const TRANSFER_FIGURES = USUAL_FIGURES.filter((name) => name !== "value");

// `measures` sort a view: the first that the shop has.
const VIEWS = {
  order: { label: "To order", has: hasStatus("order"), isPurchase: true },
  urgent: { label: "Urgent", has: hasStatus("urgent"), isPurchase: true },
  wait: { label: "To order later", has: (row) => row.status === "wait" && !row.source, isPurchase: true },
  transfer: { label: "To transfer", has: hasStatus("transfer"), figures: TRANSFER_FIGURES },
  later: { label: "To transfer later", has: (row) => row.status === "wait" && row.source, figures: TRANSFER_FIGURES },
  placed: { label: "Recorded since the run", has: hasStatus("placed") },
  held: { label: "Held for checking", has: hasStatus("held") },
  capped: { label: "Needed, but capped", has: hasStatus("capped") },
  limited: { label: "Changed by a cap or limit", has: (row) => row.limited },
  short: { label: "Running out", has: isShort, figures: ["stock", "days", "risk", "order", "money"], measures: ["risk"] },
  overstock: {
    label: "Overstocked",
    has: (row) => row.status === "overstock" || row.excess_value > 0,
    figures: ["stock", "days", "level", "excess"],
    measures: ["excess", "days"],
  },
  due: { label: "With open orders", has: (row) => row.on_order > 0 },
  kit: { label: "Kits", has: hasStatus("kit"), figures: ["demand", "cover"] },
  unknown: { label: "Stock not known", has: (row) => hasStock && row.status === "no_inventory" },
  all: { label: "All series", has: () => true },
};
const NO_FILTERS = { search: null, view: null, within: null, supplier: null, location: null, sort: null, reversed: null };
const list = { key: null, view: null, columns: [], matches: [], shown: 0 };

// So that "creme" finds "Crème", and "500g" finds "500 g".
const UNACCENTED = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i" };
const plain = (text) => text.normalize("NFKD").toLowerCase().replace(/[\p{M}\s'’]/gu, "").replace(/[ßæœøłđı]/g, (letter) => UNACCENTED[letter]);

function isFound(row, terms) {
  row.text ??= [row.item, row.name, row.location, row.supplier, supplierNames.get(row.supplier) ?? ""].map(plain).join("\n");
  return terms.every((term) => row.text.includes(term));
}

const isChosen = ({ supplier, location }) => supplier === (place.supplier ?? supplier) && location === (place.location ?? location);

function compareBy(column, descending) {
  if (!column) return (a, b) => (a.rank - b.rank) * (descending ? 1 : -1);
  return (a, b) => {
    const [first, second] = [column.value(a), column.value(b)];
    if (isBlank(first) || isBlank(second)) return isBlank(first) - isBlank(second) || a.rank - b.rank;
    return (column.isText ? collator.compare(first, second) : first - second) * (descending ? -1 : 1) || a.rank - b.rank;
  };
}

// Sets a select to the value, or to its first option if an old address asks for one that it lacks.
function choose(id, value) {
  byId(id).value = value;
  if (byId(id).selectedIndex < 0) byId(id).selectedIndex = 0;
  return byId(id).value;
}

// An id may be empty, so each option's value starts with a sign, and no value at all means "any".
const idOf = (value) => (value ? value.slice(1) : null);

function showList() {
  for (const id of ["supplier", "location"]) place[id] = idOf(choose(id, place[id] == null ? "" : `=${place[id]}`));
  const key = JSON.stringify(Object.keys(NO_FILTERS).map((name) => place[name]));
  if (key === list.key) return;
  byId("search").value = place.search ?? "";
  // A search looks everywhere, until a view is chosen within it.
  list.view = choose("view", place.search ? (place.within ?? "all") : place.view);
  const { has, figures = USUAL_FIGURES, measures = [] } = VIEWS[list.view];
  list.columns = ["item", "location", "supplier", ...figures].filter((name) => filled.has(name));
  const sort = [place.sort, ...measures].find((name) => list.columns.includes(name));
  const descending = Boolean(COLUMNS[sort]?.isText) === Boolean(place.reversed);
  const terms = (place.search ?? "").split(/\s+/).map(plain).filter(Boolean);
  list.matches = rows.filter((row) => has(row) && isChosen(row) && (!terms.length || isFound(row, terms))).sort(compareBy(COLUMNS[sort], descending));
  list.key = key;
  drawSorting(sort, descending, !measures.length);
  drawFirst(PAGE);
  drawRemarks();
  byId("no-match").hidden = list.matches.length > 0;
  byId("widen").hidden = list.view === "all" && place.supplier == null && place.location == null;
  byId("clear").hidden = Object.keys(NO_FILTERS).every((name) => place[name] == null);
}

function drawSorting(sort, descending, hasUrgency) {
  const options = list.columns.map((name) => new Option(`By ${COLUMNS[name].label.toLowerCase()}`, name));
  if (hasUrgency) options.unshift(new Option(hasStock ? "By urgency" : "Busiest first", ""));
  byId("sort").replaceChildren(...options);
  choose("sort", sort);
  byId("reverse").textContent = descending ? "↓" : "↑";
  const headers = list.columns.map((name) => {
    const attributes = { class: classesOf(COLUMNS[name]), scope: "col", "aria-sort": name !== sort ? null : descending ? "descending" : "ascending" };
    const header = element("th", attributes, element("button", { id: `sort-${name}` }, COLUMNS[name].label));
    header.onclick = () => {
      filter({ sort: name, reversed: name === sort && !place.reversed ? 1 : null });
      byId(`sort-${name}`).focus({ preventScroll: true });
    };
    return header;
  });
  byId("list").tHead.replaceChildren(element("tr", {}, ...headers));
}

const classesOf = ({ isText, wide }) => `${isText ? "" : "number"} ${wide ? "wide" : ""}`;

function drawRow(row) {
  const cells = list.columns.map((name, position) => {
    const column = COLUMNS[name];
    return element(position ? "td" : "th", { class: classesOf(column), "data-label": column.label }, isBlank(column.value(row)) ? null : column.cell(row));
  });
  return element("tr", { "data-row": row.index }, ...cells);
}

function drawFirst(count) {
  const { matches } = list;
  list.shown = Math.min(count, matches.length);
  byId("list").tBodies[0].replaceChildren(...matches.slice(0, count).map(drawRow));
  const part = list.shown < matches.length ? `${whole(list.shown)} of ` : "";
  const excess = list.view === "overstock" && sum(matches, "excess_value");
  const total = VIEWS[list.view].isPurchase ? orderTotal(matches) : lineCount(matches);
  byId("tally").textContent = part + total + (excess ? `, with an excess worth ${money(excess)}` : "");
  byId("more").hidden = !part;
}

const sum = (lines, name) => lines.reduce((total, row) => total + (row[name] ?? 0), 0);
const lineCount = (lines) => `${whole(lines.length)} ${lines.length === 1 ? "line" : "lines"}`;

function orderTotal(lines) {
  const uncosted = lines.filter((row) => row.order_value == null).length;
  if (uncosted === lines.length) return lineCount(lines);
  return `${lineCount(lines)}, value ${money(sum(lines, "order_value"))}${uncosted ? ` (${whole(uncosted)} without a cost)` : ""}`;
}

// What `restock orders` says under the same lines.
function drawRemarks() {
  const isAbout = ([supplier, location, status]) => status === list.view && isChosen({ supplier, location });
  const own = place.search ? [] : remarks.filter(isAbout);
  const texts = own.slice(0, (place.supplier ?? place.location) == null ? REMARKS_SHOWN : undefined).map((remark) => remark.at(-1));
  if (texts.length < own.length) texts.push(`And ${whole(own.length - texts.length)} more: choose a supplier or a location.`);
  const apart = (!place.search && list.view === "order" ? ["urgent", "placed", "held", "capped"] : []).flatMap((view) => {
    const lines = rows.filter((row) => VIEWS[view].has(row) && isChosen(row) && !row.source);
    const link = element("button", { class: "link" }, `${VIEWS[view].label}, and not in this total: ${lineCount(lines)}.`);
    link.onclick = () => filter({ view }, true);
    return lines.length ? [link] : [];
  });
  byId("remarks-shown").replaceChildren(...[...texts, ...apart].map((content) => element("li", {}, content)));
}

const filter = (changes, isStep) => go({ section: "orders", ...changes }, isStep);

function offer(id, options, fewest) {
  byId(id).append(...options.map(([value, label]) => new Option(label, value)));
  byId(id).hidden = options.length < fewest;
}

function offerIds(id, everything, labelOf) {
  const options = [...new Set(rows.map((row) => row[id]))].map((value) => [`=${value}`, labelOf(value)]);
  offer(id, [["", everything], ...options.sort((a, b) => collator.compare(a[1], b[1]))], 3);
  byId(id).onchange = ({ target }) => filter({ [id]: idOf(target.value) });
}

function setUpList() {
  const views = Object.entries(VIEWS).map(([name, { label, has }]) => [name, label, rows.filter(has).length]);
  const offered = views.filter(([name, , count]) => count || (name === "order" && hasStock));
  offer("view", offered.map(([name, label, count]) => [name, `${label} (${whole(count)})`]), 2);
  offerIds("supplier", "All suppliers", supplierLabel);
  offerIds("location", "All locations", (id) => id);
  byId("search").oninput = ({ target }) => filter({ search: target.value || null, within: null });
  byId("view").onchange = ({ target }) => filter({ [place.search ? "within" : "view"]: target.value, sort: null, reversed: null });
  byId("sort").onchange = ({ target }) => filter({ sort: target.value || null, reversed: null });
  byId("reverse").onclick = () => filter({ reversed: place.reversed ? null : 1 });
  byId("clear").onclick = () => (filter(NO_FILTERS), byId("view").focus());
  byId("widen").onclick = () => (filter({ ...NO_FILTERS, search: place.search, view: "all" }), byId("search").focus());
  byId("more").onclick = () => {
    const first = list.shown;
    drawFirst(first + 100);
    byId("list").tBodies[0].rows[first].querySelector("button").focus({ preventScroll: true });
  };
  byId("list").tBodies[0].onclick = ({ target }) => {
    const row = rows[target.closest("tr")?.dataset.row];
    if (row && (target.closest("button") || getSelection().isCollapsed)) openItem(row); // a drag only selects text
  };
}
