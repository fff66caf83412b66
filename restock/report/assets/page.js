// Starts the page, and links the first screen and the alerts to the list.

// A file may be opened, or a tab looked at again, long after it was written.
function warnIfAged() {
  const today = new Date().toLocaleDateString("sv", { timeZone: data.timezone }); // Swedish dates are ISO dates
  if (byId("aged")) byId("aged").hidden = today <= data.asOf;
}

function linkItem(button) {
  const row = rows.find(({ item, location }) => item === button.dataset.item && location === button.dataset.location);
  if (!row) return void (button.disabled = true);
  if (row.name && button.matches(".subject")) button.textContent = row.name + (row.location && ` at ${row.location}`);
  button.onclick = () => openItem(row);
}

function linkList(button) {
  const { view = "order", supplier } = button.dataset;
  button.onclick = () => {
    byId("search").value = "";
    setFilters({ view, supplier: supplier == null ? "" : `=${supplier}` });
    byId("orders").scrollIntoView();
    byId("view").focus({ preventScroll: true });
  };
}

warnIfAged();
document.addEventListener("visibilitychange", warnIfAged);
setUpList();
showAccuracy();
document.querySelectorAll("[data-item]").forEach(linkItem);
document.querySelectorAll("[data-view], [data-supplier]").forEach(linkList);
