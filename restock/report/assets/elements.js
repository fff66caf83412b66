// Building elements and formatting figures. Text only ever enters the page as a text node.

const byId = (id) => document.getElementById(id);
const jsonOf = (id) => JSON.parse(byId(id).textContent);
const data = jsonOf("data");

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value != null) node.setAttribute(name, value);
  node.append(...children.filter((child) => child != null));
  return node;
}

const element = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function numberFormat(options) {
  const format = new Intl.NumberFormat("en", options);
  return (value) => (value == null ? "" : format.format(value));
}

const exact = numberFormat({ maximumFractionDigits: 3 });
const cents = numberFormat({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const money = (value) => cents(value && value * (1 + 1e-12));
const price = numberFormat({ minimumFractionDigits: 2, maximumFractionDigits: 6 });
const whole = numberFormat({ maximumFractionDigits: 0 });
const percent = numberFormat({ style: "percent" });
const compact = numberFormat({ notation: "compact", maximumSignificantDigits: 3 });
const significant = numberFormat({ maximumSignificantDigits: 3 });
const tenths = numberFormat({ maximumFractionDigits: 1 });
const rough = (value) => (value >= 100 ? whole(value) : value >= 1 ? tenths(value) : money(value).replace(/\.?0+$/, ""));

// A day is a count of days from the as-of date.
const DAY = 86400000;
const dateOf = (day) => new Date(Date.parse(data.asOf) + day * DAY);

function dateFormat(options) {
  const format = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
  return (day) => (day == null ? "" : format.format(dateOf(day)).replace(",", "").replace("Sept", "Sep"));
}

const shortDate = dateFormat({ day: "numeric", month: "short" });
const weekDate = dateFormat({ weekday: "short", day: "numeric", month: "short" });
const fullDate = dateFormat({ day: "numeric", month: "short", year: "numeric" });
const monthDate = dateFormat({ month: "short", year: "numeric" });
