// What the page shows is kept in its address, as #section?name=value, so Back, Forward and a copied link all work.

const place = {}; // section, the list's filters and sort, and the open item

function readAddress() {
  const [section, query] = location.hash.slice(1).split(/\?(.*)/);
  for (const name of Object.keys(place)) delete place[name];
  Object.assign(place, Object.fromEntries(new URLSearchParams(query)), { section });
  show();
}

// A change to null takes the name out. Only a step adds to the history.
function go(changes, isStep = false) {
  const { section, ...rest } = { ...place, ...changes };
  const query = String(new URLSearchParams(Object.entries(rest).filter(([, value]) => value != null)));
  history[isStep ? "pushState" : "replaceState"](isStep, "", `#${section}${query && "?"}${query}`);
  readAddress();
}
