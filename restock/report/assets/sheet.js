// One supplier's order or one store's pick list, to print, save or copy. It holds nothing of other suppliers, and nothing of our stock.

const MOST_PRINTED = 1000; // lines of any other list
const isoDate = (day) => dateOf(day).toISOString().slice(0, 10);
const packCount = (row) => (row.pack_size ? Number((row.order_quantity / row.pack_size).toFixed(6)) : null);

// The columns of the files that `restock orders --split` writes.
const QUANTITIES = { quantity: (row) => row.order_quantity, packs: packCount, pack_size: (row) => row.pack_size };
const DATES = { order_date: (row) => isoDate(row.order_day), due_date: (row) => isoDate(row.arrival_day), as_of: () => data.asOf };
const ORDER_FILE = {
  supplier_id: (row) => row.supplier,
  supplier_name: (row) => supplierNames.get(row.supplier),
  item_id: (row) => row.item,
  location_id: (row) => row.location,
  name: (row) => row.name,
  ...QUANTITIES,
  unit_cost: (row) => row.unit_cost,
  order_value: (row) => row.order_value,
  ...DATES,
};
const PICK_FILE = {
  source_location_id: (row) => row.source,
  location_id: (row) => row.location,
  item_id: (row) => row.item,
  name: (row) => row.name,
  ...QUANTITIES,
  ...DATES,
};
const SHEET_COLUMNS = [
  words("From", (row) => row.source),
  words("Deliver to", (row) => row.location),
  words("Item", (row) => row.item),
  words("Name", (row) => row.name),
  figure("Quantity", (row) => row.order_quantity, exact),
  figure("Packs", packsOf, String),
  figure("Unit cost", (row) => (row.source ? null : row.unit_cost), price),
  figure("Value", (row) => row.order_value, money),
  figure("Due", (row) => row.arrival_day, fullDate),
];

const ORDER = { party: "supplier", label: supplierLabel, file: ORDER_FILE, hint: "Choose a supplier to print, save or copy its order." };
const SHEETS = {
  order: { ...ORDER, prefix: "order", heading: "Order" },
  urgent: { ...ORDER, prefix: "urgent", heading: "Urgent order" },
  transfer: { party: "location", label: String, file: PICK_FILE, prefix: "pick", heading: "Pick list", hint: "Choose a location, and all suppliers, to print, save or copy its pick list." },
};

// The sheet that the list shows, or why it shows none that could be sent.
function currentSheet() {
  const { view, matches } = list;
  if (!SHEETS[view] || place.search || !matches.length) return {};
  const { party, label, file, prefix, heading, hint } = SHEETS[view];
  const id = matches[0][party];
  if (matches.some((row) => row[party] !== id) || (view === "transfer" && place.supplier != null)) return { hint };
  if (data.cutOff.some((cut) => cut[0] === view && cut[1] === id)) {
    return { hint: "This page has room for only a part of these lines. For all of them, use restock orders --split." };
  }
  const inOrder = (a, b) => collator.compare(a.location, b.location) || collator.compare(a.source, b.source) || collator.compare(a.item, b.item);
  const name = [prefix, data.asOf, label(id), party === "supplier" && place.location].filter(Boolean).join(" ");
  return { title: `${heading}${id && ` for ${label(id)}`}, ${fullDate(0)}`, lines: matches.toSorted(inOrder), name, file };
}

function showSheetBar() {
  const { hint, title } = currentSheet();
  byId("send").hidden = !(hint ?? title);
  byId("send-title").textContent = hint ?? title;
  byId("send-actions").hidden = !title;
  byId("copy").textContent = "Copy";
}

function warningText() {
  showAge();
  return [...byId("orders").querySelectorAll(".caution:not([hidden]) [data-title]")].map((node) => node.textContent).concat(data.synthetic ? "Synthetic data" : []).join(". ");
}

function sheetTable(lines) {
  const columns = SHEET_COLUMNS.filter(({ value }) => lines.some((row) => !isBlank(value(row))));
  return [columns, [columns.map(({ label }) => label), ...lines.map((row) => columns.map(({ cell }) => cell(row)))]];
}

// A spreadsheet would take text that starts with one of these signs for a formula.
function delimited(table, separator) {
  const write = (value) => {
    const text = typeof value === "string" ? value.replace(/^[=+\-@\t\r]/, "'$&") : String(value ?? "");
    return /["\r\n]/.test(text) || text.includes(separator) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return table.map((cells) => `${cells.map(write).join(separator)}\r\n`).join("");
}

function saveSheet() {
  const { lines, name, file } = currentSheet();
  const warning = warningText();
  const columns = { ...file, ...(warning && { warning: () => warning }) };
  const table = [Object.keys(columns), ...lines.map((row) => Object.values(columns).map((value) => value(row)))];
  const href = URL.createObjectURL(new Blob(["\ufeff", delimited(table, ",")], { type: "text/csv" }));
  element("a", { href, download: `${name.match(/[\p{L}\p{M}\p{N}]+/gu).join("-").slice(0, 70)}.csv` }).click();
}

// Through the copy event, since navigator.clipboard is missing from a page that is served without TLS.
function copySheet() {
  const { title, lines } = currentSheet();
  const table = [[title], [warningText()], ...sheetTable(lines)[1], [orderTotal(lines)]];
  document.oncopy = (event) => {
    event.clipboardData.setData("text/plain", delimited(table, "\t"));
    event.preventDefault();
  };
  byId("copy").textContent = document.execCommand("copy") ? "Copied" : "Could not copy";
  document.oncopy = null;
}

// Paper gets the open item, or else the sheet that the list was filtered to, or else the report with its list drawn out.
function prepareToPrint() {
  const { title, lines } = byId("item").open || place.section !== "orders" ? {} : currentSheet();
  const warning = warningText();
  const before = { title: document.title, shown: list.shown };
  if (lines) {
    const [columns, [labels, ...body]] = sheetTable(lines);
    const tableRow = (tag, cells) => element("tr", {}, ...cells.map((text, at) => element(tag, { class: classesOf(columns[at]) }, text)));
    const table = element("table", {}, element("thead", {}, tableRow("th", labels)), element("tbody", {}, ...body.map((cells) => tableRow("td", cells))));
    byId("sheet").replaceChildren(element("h1", {}, title), element("p", {}, warning), table, element("h3", {}, orderTotal(lines)));
    document.title = title;
  } else drawFirst(Math.max(list.shown, MOST_PRINTED));
  const restore = () => {
    document.title = before.title;
    byId("sheet").replaceChildren();
    drawFirst(before.shown);
  };
  addEventListener("afterprint", restore, { once: true });
}

byId("print").onclick = () => (filter({}), print());
byId("save").onclick = saveSheet;
byId("copy").onclick = copySheet;
addEventListener("beforeprint", prepareToPrint);
