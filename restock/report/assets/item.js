// One series in a dialog: its figures, its sales and forecast, its projected stock, and the sum behind its order.

const TALLEST_BAR = 3; // times the band or the usual peak, so that one bulk order does not flatten the chart
let details; // parsed when the first series is opened

const chance = (risk) => (risk == null ? "" : risk < 0.005 ? "<1%" : risk >= 0.995 ? ">99%" : percent(risk));
const packsOf = (row) =>
  row.order_quantity && row.pack_size && row.pack_size !== 1 ? `${exact(row.order_quantity / row.pack_size)} × ${exact(row.pack_size)}` : "";

function periodName(start) {
  return { day: weekDate(start), week: `Week from ${fullDate(start)}`, month: monthDate(start) }[data.frequency];
}

function demandChart({ sold = [], out = [], promotions, forecast: [low, median, high, mean] }) {
  const { edges, now } = data;
  const span = (period) => [edges[period], edges[period + 1]];
  const middle = (period) => (edges[period] + edges[period + 1]) / 2;
  const usual = Math.max(...high, sold.filter(Boolean).sort((a, b) => b - a)[2] ?? 0);
  const line = (kind, label, values) => ({ kind, colour: "model", label, dots: kind === "line" && values.length < 14, points: values.map((units, step) => [middle(now + step), units]) });
  const reading = (period, ...figures) => [
    middle(period),
    [
      periodName(edges[period]),
      ...figures,
      out.includes(period) && "Out of stock",
      ...promotions.filter(([from, to]) => from < edges[period + 1] && to > edges[period]).map(([, , name]) => name || "Promotion"),
    ],
  ];
  return {
    title: "Sales and forecast",
    from: edges[now - sold.length],
    to: edges.at(-1),
    ticks: dateTicks,
    ceiling: Math.min(Math.max(...sold, ...high), TALLEST_BAR * usual) || Math.max(...sold, 1),
    leastStep: [...sold, ...high].every(Number.isInteger) ? 1 : 0,
    rules: [[edges[now], "Forecast"]],
    layers: [
      { kind: "spans", colour: "promotion", label: "Promotion", points: promotions },
      { kind: "spans", colour: "out", label: "Out of stock", points: out.map(span) },
      { kind: "bars", colour: "past", label: "Sold", points: sold.map((units, period) => [...span(period), units]) },
      { kind: "band", colour: "model", label: "5–95 band", points: low.map((units, step) => [...span(now + step), units, high[step]]) },
      line("line", "Median", median),
      line("dashed", "Mean", median.some(Boolean) ? [] : mean), // a slow mover's median says nothing
    ],
    readings: [
      ...sold.map((units, period) => reading(period, `Sold ${exact(units)}`)),
      ...median.map((units, step) => reading(now + step, `Median ${exact(units)}`, `Mean ${rough(mean[step])}`, `Band ${exact(low[step])} to ${exact(high[step])}`)),
    ],
  };
}

// Each corner is a day, the stock without today's order, and the stock with it.
function stockChart(row, { stock: corners }) {
  const ordered = row.order_quantity > 0;
  const points = (column) => corners.map((corner) => [corner[0], Math.max(corner[column], 0)]);
  const left = (stock) => (stock < 0 ? `${rough(-stock)} owed` : rough(stock));
  return {
    title: "Projected stock",
    from: 0,
    to: row.cover_days,
    height: 130,
    ticks: (from, to, room) => dateTicks(from, to, room, "day"),
    rules: ordered && row.arrival_day < row.cover_days ? [[row.arrival_day, "Order arrives"]] : [],
    layers: [
      { kind: "dashed", colour: "past", label: "Without it", points: ordered ? points(1) : [] },
      { kind: "line", colour: "model", label: ordered ? "With this order" : "Stock", points: points(2) },
    ],
    readings: corners.map(([day, without, stock], index) => {
      const isClose = index % 2;
      const figures = [`${isClose ? "At the close" : "In the morning"}: ${left(stock)}`, ordered && `Without this order: ${left(without)}`];
      return [isClose ? day - 0.25 : day + 0.25, [weekDate(day - isClose), ...figures]];
    }),
  };
}

function factsOf(row) {
  const ordered = row.order_quantity > 0;
  if (row.status === "kit") return [["Order", "Its parts"], ["Demand", rough(row.demand_mean), `expected in ${whole(row.cover_days)} days`]];
  if (row.order_quantity == null) {
    return [
      ["Stock up to", exact(row.order_up_to)],
      ["Reorder at", exact(row.reorder_point)],
      ["Demand", rough(row.demand_mean), `expected in ${whole(row.cover_days)} days`],
    ];
  }
  return [
    [`${row.source ? "Transfer" : "Order"} on ${shortDate(row.order_day)}`, ordered ? exact(row.order_quantity) : row.status === "held" ? "Held" : "None", packsOf(row)],
    ["Value", ordered && money(row.order_value)],
    ["Arrives", ordered && weekDate(row.arrival_day)],
    ["On hand", exact(row.on_hand), row.on_order ? `+ ${exact(row.on_order)} on order` : "none on order"],
    ["Stock-out risk", chance(row.risk_before_arrival), `before ${shortDate(row.arrival_day)}`],
    ["From then on", chance(row.stockout_risk), ordered && "with this order"],
  ];
}

const findRow = (item, location) => rows.find((row) => row.item === item && row.location === location);
const openItem = (row) => go({ item: row.item, at: row.location }, true);
// Back, where opening it was a step; an address that was pasted has nothing behind it.
const closeItem = () => (history.state ? history.back() : go({ item: null, at: null }));

function showItem() {
  const row = place.item != null && findRow(place.item, place.at ?? "");
  if (!row) return byId("item").close();
  details ??= jsonOf("details");
  const detail = details[row.index];
  byId("item-title").textContent = row.name || row.item;
  byId("item-about").textContent = [row.name && row.item, row.location, row.source ? `from ${row.source}` : sourceOf(row)].filter(Boolean).join(" · ");
  byId("item-facts").replaceChildren(
    ...factsOf(row)
      .filter(([, figure]) => figure)
      .map(([name, figure, note]) => element("div", {}, element("dt", {}, name), element("dd", {}, figure, element("small", {}, note || "")))),
  );
  byId("item-left-out").hidden = Boolean(detail);
  byId("item-detail").hidden = !detail;
  byId("item-stock").hidden = !detail?.stock.length;
  byId("item").showModal();
  byId("item").scrollTop = 0;
  if (detail) showDetail(row, detail);
}

const sumRow = ([label, figure, isTotal]) =>
  element("tr", { class: isTotal ? "total" : null }, element("td", {}, label), element("td", { class: "number" }, figure));

function showDetail(row, detail) {
  byId("item-model").textContent = `Forecast by ${detail.model}.`;
  byId("item-reason").textContent = detail.reason;
  byId("item-sum").replaceChildren(...detail.sum.map(sumRow));
  byId("item-factors").replaceChildren(...detail.why.map(sumRow));
  byId("item-why").hidden = !detail.why.length;
  byId("item-demand").hidden = !detail.forecast; // a warehouse that sells nothing itself
  if (detail.forecast) showChart("demand-chart", demandChart(detail));
  byId("stock-expiring").hidden = !detail.expiring;
  if (detail.stock.length) showChart("stock-chart", stockChart(row, detail));
}

// Neither a drag that ends on the backdrop closes the dialog, nor the second half of the double click that opened it.
let pressed;
byId("item").onmousedown = ({ target }) => (pressed = target);
byId("item").onclick = ({ target, detail: clicks }) => {
  if (clicks <= 1 && (target === byId("item-close") || (target === byId("item") && pressed === target))) byId("item").close();
};
byId("item").onclose = () => !byId("item").open && findRow(place.item, place.at ?? "") && closeItem();
