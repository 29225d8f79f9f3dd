"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const percent = (share) => `${(share * 100).toFixed(1)}%`;
const timeUnit = (ns) => [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, scale]) => ns >= scale) ?? ["ns", 1];

// A time, with enough digits to tell apart two that differ by `resolution`.
function time(ns, resolution = ns / 200) {
  const [unit, scale] = timeUnit(Math.max(ns, resolution));
  const decimals = Math.max(0, Math.ceil(Math.log10(scale / Math.max(resolution, 1)) - 1e-9));
  return `${(ns / scale).toFixed(decimals)} ${unit}`;
}

function append(parent, tag, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

function showCause(cause) {
  const item = append(byId("causes"), "li");
  append(item, "strong", cause.title);
  append(item, "span", `: ${percent(cause.share)}, or ${time(cause.lost_ns)} of the run `);
  append(item, "small", cause.heuristic ? "heuristic" : "measured");
  const bar = append(item, "div");
  bar.className = "bar";
  bar.style.width = percent(cause.share);
  cause.evidence.forEach((fact) => append(item, "p", fact));
  if (cause.advice) append(item, "p", `Try: ${cause.advice}`);
}

document.title = byId("heading").textContent = data.heading;
byId("useful").textContent =
  `Task code ran for ${percent(data.report.useful)} of it` +
  (data.report.unknown > 0 ? `, and ${percent(data.report.unknown)} was not recorded` : "") +
  ". The rest was lost to:";
data.report.causes.items.forEach(showCause);
data.report.caveats.forEach((caveat) => append(byId("caveats"), "li", caveat));
byId("summary").textContent = data.summary;
