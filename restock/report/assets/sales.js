// The whole shop's sales beside their forecast, and the band ahead.

function showSales() {
  const { past, ahead } = data.sales;
  if (!past.length && !ahead.length) return;
  const middle = ([from, to]) => (from + to) / 2;
  const periods = [...past, ...ahead];
  const means = [...past.map((period) => [middle(period), period[3]]), ...ahead.map((period) => [middle(period), period[5]])];
  const reading = (period, ...figures) => [middle(period), [periodName(period[0]), ...figures]];
  showChart("sales-chart", {
    title: "The shop’s sales and forecast",
    from: periods[0][0],
    to: periods.at(-1)[1],
    ticks: dateTicks,
    rules: past.length && ahead.length ? [[ahead[0][0], "Ahead"]] : [],
    layers: [
      { kind: "bars", colour: "past", label: "Sold", points: past.map((period) => period.slice(0, 3)) },
      { kind: "band", colour: "model", label: "5–95 band", points: ahead.map(([from, to, low, , high]) => [from, to, low, high]) },
      { kind: "line", colour: "model", label: "Forecast", dots: means.length < 14, points: means },
    ],
    readings: [
      ...past.map(([from, to, sold, mean, lost]) => reading([from, to], `Sold ${rough(sold)}`, `Forecast ${rough(mean)}`, lost && `Lost to stock-outs ${rough(lost)}`)),
      ...ahead.map(([from, to, low, , high, mean]) => reading([from, to], `Forecast ${rough(mean)}`, `Band ${rough(low)} to ${rough(high)}`)),
    ],
  });
}
