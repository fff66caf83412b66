// Starts the page, keeps it true to its age, and links the first screen and the alerts to the list.

const AGE_CHECK = 60000; // milliseconds

// A file may be opened, or a tab left open, long after it was written.
function showAge() {
  const today = new Date().toLocaleDateString("sv", { timeZone: data.timezone }); // Swedish dates are ISO dates
  if (today > data.asOf) for (const node of document.querySelectorAll("[data-when]")) node.hidden = node.dataset.when === "today";
}

function show() {
  showList();
  showSheetBar();
  showItem();
}

function jump(changes) {
  go(changes, true);
  byId(place.section).scrollIntoView();
}

function linkItem(button) {
  const row = findRow(button.dataset.item, button.dataset.location);
  if (!row) return void (button.disabled = true);
  if (row.name && button.matches(".subject")) button.textContent = row.name + (row.location && ` at ${row.location}`);
  button.onclick = () => openItem(row);
}

function linkList(button) {
  const { view = "order", supplier } = button.dataset;
  button.hidden = !rows.some(VIEWS[view].has);
  button.onclick = () => {
    jump({ ...NO_FILTERS, section: "orders", view, supplier });
    byId("view").focus({ preventScroll: true });
  };
}

function linkSection(link) {
  link.onclick = (event) => {
    event.preventDefault(); // which would drop the filters from the address
    jump({ section: link.hash.slice(1) });
  };
}

showAge();
setInterval(showAge, AGE_CHECK);
document.addEventListener("visibilitychange", showAge);
setUpList();
showSales();
showAccuracy();
document.querySelectorAll("[data-item]").forEach(linkItem);
document.querySelectorAll("[data-view], [data-supplier]").forEach(linkList);
document.querySelectorAll("nav a").forEach(linkSection);
readAddress();
addEventListener("popstate", readAddress);
if (place.section) byId(place.section)?.scrollIntoView();
