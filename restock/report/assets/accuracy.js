// The charts of the accuracy section. Each row of their data is [x, loss, the baseline's loss, coverage].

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
  const days = { from: Math.min(-6, ...overTime.map(([day]) => day)) - 0.5, to: 0.5, height: 220 };
  const ticks = (from, to, room) => dateTicks(from, to, room, "day");
  showChart("loss-over-time", lossChart("Loss over time", overTime, fullDate, { ...days, ticks }));
  showChart("loss-by-horizon", lossChart("Loss by horizon", byHorizon, ahead, horizons));
  showChart("coverage-by-horizon", {
    title: "Coverage by horizon",
    ...horizons,
    floor: Math.min(0.75, ...byHorizon.map((scores) => scores[3])),
    ceiling: 1,
    format: percent,
    layers: [
      { kind: "dashed", colour: "past", label: "Aim", points: [[horizons.from, 0.9], [horizons.to, 0.9]] },
      { kind: "line", colour: "model", label: "Inside the band", dots: byHorizon.length <= 14, points: byHorizon.map(([at, , , share]) => [at, share]) },
    ],
    readings: byHorizon.map(([at, , , share]) => [at, [ahead(at), `${percent(share)} inside the band`]]),
  });
}
