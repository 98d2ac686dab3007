// The status page. What comes from the service is only ever set as text, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const whole = (number) => Math.round(number).toLocaleString("en");
const toSecond = (time) => (time ? time.replace(/\.\d+/, "") : "none");
const toAge = (age) => (age === null ? "not caught up" : `${Number(age).toFixed(1)} s`);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

async function ask(path, reviver) {
  const token = byId("token").value.trim();
  const response = await fetch(path, { headers: token ? { Authorization: `Bearer ${token}` } : {} });
  byId("sign-in").hidden = response.status !== 401;
  const answer = JSON.parse(await response.text(), reviver);
  if (!response.ok) throw new Error(response.status === 401 ? "needs a token" : answer.error);
  return answer;
}

function showState(text, className) {
  byId("state").textContent = text;
  byId("state").className = `badge ${className}`;
}

function showSummary(status) {
  const facts = [
    ["Graph", status.graph],
    ["Holds", status.slice],
    ["Watermark", toSecond(status.watermark)],
    ["Age", toAge(status.age)],
    ["On disk", `${(status.bytes / 2 ** 20).toFixed(1)} MiB`],
    status.sink && ["Sink", `${whole(status.sink.messages)} sent, to ${toSecond(status.sink.cut)}`],
    status.sink?.skipped && ["Left out of the sink", whole(status.sink.skipped)],
    status.snapshots && ["Snapshots", `${whole(status.snapshots.written)} written`],
    status.snapshots?.skipped && ["Left out of snapshots", whole(status.snapshots.skipped)],
    status.shards && ["Shards", `${status.shards.filter((shard) => shard.state === "ready").length} of ${status.shards.length} ready`],
  ].filter(Boolean);
  byId("summary").replaceChildren(
    ...facts.map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value))),
  );
}

function showTroubles(status) {
  const outputs = ["sink", "snapshots", "checkpoints"].map((name) => ({ name, ...status[name] }));
  const parts = [...status.nodes, ...outputs];
  const stalled = parts.filter((part) => part.trouble);
  byId("troubles").replaceChildren(...stalled.map((part) => element("li", "", `${part.name}: ${part.trouble}`)));
  if (stalled.length) showState("stalled", "bad");
  else showState(status.ready ? "ready" : "catching up", status.ready ? "good" : "");
}

function nodeRow(node, branch) {
  const lag = whole(node.lag) + (node.lag && !node.partitions.length ? " bytes" : "");
  const counts = [node.rows, node.late, node.rejects, node.keyless];
  const cell = (className, text) => element("td", className, node.has_source ? text : "");
  return element(
    "tr",
    "",
    element("td", "", element("span", "branch", branch), node.name),
    element("td", "muted", node.role),
    cell("number", whole(node.rate)),
    cell("number", lag),
    cell("", toSecond(node.watermark)),
    ...counts.map((count) => cell("number", whole(count))),
  );
}

function rowsBelow(nodes, name, indent) {
  const below = nodes.filter((node) => node.above === name);
  return below.flatMap((node) => {
    const isLast = node === below.at(-1);
    return [
      nodeRow(node, indent + (isLast ? "└─ " : "├─ ")),
      ...rowsBelow(nodes, node.name, indent + (isLast ? "   " : "│  ")),
    ];
  });
}

async function refresh() {
  try {
    const status = await ask("v1/status");
    const [parent] = status.nodes;
    showSummary(status);
    showTroubles(status);
    byId("nodes").tBodies[0].replaceChildren(nodeRow(parent, ""), ...rowsBelow(status.nodes, parent.name, ""));
  } catch (error) {
    showState(error instanceof TypeError ? "not answering" : error.message, "bad");
  }
  setTimeout(refresh, 1000);
}

// A JavaScript number would round an int above 2^53.
const keepDigits = (_, value, context) => (typeof value === "number" ? (context?.source ?? value) : value);

function valueCell(value) {
  if (value === null) return element("td", "muted", "NULL");
  return element("td", "", Array.isArray(value) ? value.join(", ") : String(value));
}

async function lookUp(event) {
  event.preventDefault();
  const query = new URLSearchParams({ key: byId("key").value, cut: byId("cut").value.trim() || "now", stale: "ok" });
  let lines = [];
  try {
    const { rows, age } = await ask(`v1/features?${query}`, keepDigits);
    const names = Object.keys(rows[0]).filter((name) => name !== "known");
    lines = names.map((name) => element("tr", "", element("th", "", name), ...rows.map((row) => valueCell(row[name]))));
    byId("remark").textContent = [
      age === null && "The service has not caught up, so these values may lack records.",
      !rows[0].known && "An export at this cut would not hold this entity.",
    ].filter(Boolean).join(" ");
  } catch (error) {
    byId("remark").textContent = error.message;
  }
  byId("features").tBodies[0].replaceChildren(...lines);
}

byId("lookup").addEventListener("submit", lookUp);
byId("sign-in").addEventListener("submit", (event) => event.preventDefault());
refresh();
