// The charts of the accuracy section. Each row of their data is [x, loss, the baseline's loss, coverage, the same with ties in].

function lossChart(title, scores, nameOf, axis) {
  const dots = scores.length <= 14;
  return {
    title,
    ...axis,
    layers: [
      { kind: "line", colour: "model", label: "Forecast", dots, points: scores.map(([at, loss]) => [at, loss]) },
      { kind: "dashed", colour: "past", label: "Baseline", dots, points: scores.map(([at, , baseline]) => [at, baseline]) },
    ],
    readings: scores.map(([at, loss, baseline]) => [at, [nameOf(at), `Loss ${significant(loss)}`, `Baseline ${significant(baseline)}`]]),
  };
}

function showAccuracy() {
  const { overTime, byHorizon, frequency } = data;
  if (!byHorizon.length) return;
  const horizons = { from: 0.5, to: byHorizon.at(-1)[0] + 0.5, ticks: countTicks };
  const ahead = (horizon) => `${horizon} ${frequency}${horizon === 1 ? "" : "s"} ahead`;
  if (overTime.length > 1) {
    showChart("loss-over-time", lossChart("Loss over time", overTime, fullDate, { from: overTime[0][0], to: 0, ticks: dateTicks, height: 240 }));
  } else {
    byId("loss-over-time").append(element("p", { class: "empty" }, "There is one run so far. The chart starts with the next one."));
  }
  showChart("loss-by-horizon", lossChart("Loss by horizon", byHorizon, ahead, horizons));
  showChart("coverage-by-horizon", {
    title: "Coverage by horizon",
    ...horizons,
    floor: Math.min(0.75, ...byHorizon.map((scores) => scores[3])),
    ceiling: 1,
    format: percent,
    layers: [
      { kind: "dashed", colour: "past", label: "Aim", points: [[horizons.from, 0.9], [horizons.to, 0.9]] },
      { kind: "line", colour: "promotion", label: "Ties counted in", points: byHorizon.map((scores) => [scores[0], scores[4]]) },
      { kind: "line", colour: "model", label: "Ties split", dots: byHorizon.length <= 14, points: byHorizon.map(([at, , , share]) => [at, share]) },
    ],
    readings: byHorizon.map(([at, , , share, withTies]) => [at, [ahead(at), `${percent(share)} with ties split`, `${percent(withTies)} with ties counted in`]]),
  });
}
