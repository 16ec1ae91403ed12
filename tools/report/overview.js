"use strict";
/* global data, view, sizeText, timeText, countText */

function showFigures() {
  const totals = view.totals;
  const estimate = view.sampling?.estimated ? " (estimate)" : "";
  const figures = view.peak
    ? [
      [`Host peak${estimate}`, view.peak.host_bytes],
      ["Accelerator peak", view.peak.accelerator_bytes],
      [view.complete ? "Live at exit" : "Live at the end", view.live.host_bytes + view.live.accelerator_bytes],
      ["Driver's own peak, not counted", view.driver.peak_bytes],
    ]
    : [
      ["Host bytes (sum)", totals.host_temp_bytes + totals.host_persistent_bytes],
      ["Accelerator bytes (sum)", totals.accelerator_temp_bytes + totals.accelerator_persistent_bytes],
      ["Requested (sum)", totals.requested_bytes],
    ];
  const cards = d3.select("#figures").selectAll("div").data(figures).join("div");
  cards.append("dt").text((figure) => figure[0]);
  cards.append("dd").text((figure) => sizeText(figure[1])).attr("data-bytes", (figure) => figure[1]);

  const command = view.process.argv.join(" ");
  const several = view.processes?.length > 1 ? `${view.processes.length} profiles; each peak is that of one process · ` : "";
  document.title = `memprof: ${command || "TensorFlow trace"}`;
  d3.select("#command").attr("title", command).text(view.steps ? `${several}${view.steps.text} · ${command}` : "");
  d3.select("#verdict").text(view.verdict?.text ?? "A TensorFlow trace");
  d3.select("#notes").selectAll("li").data(view.notes).join("li").text(String);
}

/** @param {{function: string, file: string, line: number, module: string}[]} stack */
function stackText(stack) {
  return stack.map((frame) => `${frame.function}  ${frame.file ? `${frame.file}:${frame.line}` : frame.module}`).join("\n");
}

function showFindings() {
  const SHOWN_AT_FIRST = 6;
  const section = d3.select("#findings");
  const items = [
    ...(view.failures ?? []).map((failure) => ({ bad: true, text: `Failed: ${failure.message}.`, stack: failure.stack })),
    ...data.check.findings.map((finding) => ({ bad: true, text: `${finding.kind === "leak" ? "Leak" : "Growth"}: ${finding.message}`, stack: finding.stack })),
    ...data.waste.filter((waste) => waste.kind !== "unknown").map((waste) => ({
      text: `Waste: ${waste.op}, ${countText(waste.count)} × ${sizeText(waste.bytes / waste.count)}, ${waste.title}. ${waste.advice}` +
        (waste.saving_bytes ? ` That takes ${waste.saving_is_exact ? "" : "up to "}${sizeText(waste.saving_bytes)} off the peak.` : ""),
      stack: waste.stack,
    })),
  ];
  const details = section.selectAll("details").data(items).join("details")
    .classed("bad", (item) => item.bad).property("hidden", (_, i) => i >= SHOWN_AT_FIRST);
  details.append("summary").text((item) => item.text);
  details.append("pre").text((item) => stackText(item.stack));

  if (items.length > SHOWN_AT_FIRST) {
    const more = section.append("button").text(`Show ${items.length - SHOWN_AT_FIRST} more`);
    more.on("click", () => { details.property("hidden", false); more.remove(); });
  }
  if (data.findingCount > data.check.findings.length)
    section.append("p").attr("class", "quiet").text(`memprof check lists all ${countText(data.findingCount)}.`);
  if (!items.length) section.append("p").text("None.");
  section.selectAll("p.lack").data(data.check.notes.filter((note) => note.kind === "no_verdict"))
    .join("p").attr("class", "quiet lack").text((note) => `Not checked: ${note.message}`);
}

function showDevices() {
  const section = d3.select("#devices").property("hidden", !view.devices.length);
  for (const device of view.devices) {
    const { to_device: up, from_device: down } = device.transfers;
    section.append("h3").text(device.name);
    section.append("p").attr("class", "quiet").text([
      device.type,
      ...device.apis.map((entry) => `${entry.api} index ${entry.index}`),
      device.opened ? `peak ${sizeText(device.peak_bytes)} · ${sizeText(up.bytes)} uploaded, ${sizeText(down.bytes)} downloaded` : "not opened",
    ].join(" · "));
    if (!device.queues.length) continue;

    const table = section.append("table");
    const rows = device.queues.map((queue) => [
      `${queue.api} ${queue.name}`, queue.kind, countText(queue.launches),
      ...(device.busy_micros ? [timeText(queue.busy_micros), `${(100 * queue.utilisation).toFixed(1)}%`] : ["not timed", "not timed"]),
    ]);
    table.append("tr").selectAll("th").data(["Queue", "Kind", "Launches", "Busy", "Utilisation"]).join("th").text(String);
    table.selectAll("tr.queue").data(rows).join("tr").selectAll("td").data((row) => row).join("td").text(String);
  }
}

showFigures();
showFindings();
showDevices();
