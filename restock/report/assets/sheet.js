// One supplier's order, to print, save or copy. It holds nothing of other suppliers, and nothing of our stock.

const MOST_PRINTED = 1000; // lines of any other list
const isoDate = (day) => dateOf(day).toISOString().slice(0, 10);
const packCount = (row) => (row.pack_size ? Number((row.order_quantity / row.pack_size).toFixed(6)) : null);

// The columns of the files that `restock orders --split` writes.
const FILE_COLUMNS = {
  supplier_id: (row) => row.supplier,
  supplier_name: (row) => supplierNames.get(row.supplier),
  item_id: (row) => row.item,
  location_id: (row) => row.location,
  name: (row) => row.name,
  quantity: (row) => row.order_quantity,
  packs: packCount,
  pack_size: (row) => row.pack_size,
  unit_cost: (row) => row.unit_cost,
  order_value: (row) => row.order_value,
  order_date: (row) => isoDate(row.order_day),
  due_date: (row) => isoDate(row.arrival_day),
};
const SHEET_COLUMNS = [
  words("Deliver to", (row) => row.location),
  words("Item", (row) => row.item),
  words("Name", (row) => row.name),
  figure("Quantity", (row) => row.order_quantity, exact),
  figure("Packs", packsOf, String),
  figure("Unit cost", (row) => row.unit_cost, price),
  figure("Value", (row) => row.order_value, money),
  figure("Due", (row) => row.arrival_day, fullDate),
];

// The order that the list shows, or why it shows none that could be sent.
function currentSheet() {
  const { view, matches } = list;
  if (!["order", "urgent"].includes(view) || place.search || !matches.length) return {};
  const { supplier } = matches[0];
  if (matches.some((row) => row.supplier !== supplier)) return { hint: "Choose a supplier to print, save or copy its order." };
  if (data.cutOff.some(([status, id]) => status === view && id === supplier)) {
    return { hint: "This page has room for only a part of this order. For all of it, use restock orders --split." };
  }
  const inOrder = (a, b) => collator.compare(a.location, b.location) || collator.compare(a.item, b.item);
  const title = `${view === "urgent" ? "Urgent order" : "Order"}${supplier && ` to ${supplierLabel(supplier)}`}, ${fullDate(0)}`;
  return { title, lines: matches.toSorted(inOrder), name: [view, data.asOf, supplierLabel(supplier), place.location].filter(Boolean).join(" ") };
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
  const { lines, name } = currentSheet();
  const warning = warningText();
  const columns = { ...FILE_COLUMNS, as_of: () => data.asOf, ...(warning && { warning: () => warning }) };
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

// Paper gets the open item, or else the order, or else the report with its list drawn out.
function prepareToPrint() {
  const { title, lines } = byId("item").open ? {} : currentSheet();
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

byId("print").onclick = () => print();
byId("save").onclick = saveSheet;
byId("copy").onclick = copySheet;
addEventListener("beforeprint", prepareToPrint);
