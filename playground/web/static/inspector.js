// Searches the data files and the last model request for one text.
import { $, clock, count, fill, h, redraw, size } from "./dom.js";
import { keep } from "./kept.js";
import { call } from "./store.js";

const RESCAN_MILLISECONDS = 1000;
const AFTER_A_CHANGE_MILLISECONDS = 100;
const MASKED = /(\[masked [\w ]+\])/;

/** `onDisk` and `inRequest` count the matches of `text`. Null is not known. `request` is its number. */
export const findings = { text: "", onDisk: null, inRequest: null, request: 0, other: {} };

let otherText = "";
/** Has each scan count a second text in the same bytes, as `findings.other`. */
export const alsoLookFor = (text) => (otherText = text);

let request = null;
let requestsSeen = 0;
let messagesSeen = "";
let scans = 0;
let timer;
let report = () => {};

export function startInspector(onFindings) {
  report = onFindings;
  $("#needle").oninput = () => searchFor($("#needle").value, 150);
  document.addEventListener("visibilitychange", () => document.hidden || scanIn(0));
  searchFor(keep("needle", () => $("#needle").value) ?? "");
}

export function searchFor(text, delay = 0) {
  if ($("#needle").value !== text) $("#needle").value = text;
  Object.assign(findings, { text: text.trim(), onDisk: null });
  verdict($("#disk-verdict"), null);
  drawRequest();
  scanIn(delay);
}

export async function drawInspector({ requests, dataDir, channels }) {
  $("#folder").textContent = dataDir;
  const messages = channels.map((channel) => channel.messages.length).join();
  if (messages !== messagesSeen && findings.onDisk !== null) scanIn(AFTER_A_CHANGE_MILLISECONDS);
  messagesSeen = messages;
  if (requests === requestsSeen) return;
  requestsSeen = requests;
  const last = await call("/api/request").catch(() => null);
  if (!last || requests !== requestsSeen) return;
  request = last;
  findings.request = requests;
  drawRequest();
}

function scanIn(delay) {
  const mine = ++scans;
  clearTimeout(timer);
  timer = setTimeout(async () => {
    const other = otherText.slice(0, 500);
    const found = await call("/api/search", { text: findings.text, other }).catch((error) => error);
    if (mine !== scans) return;
    findings.other = found instanceof Error ? {} : { text: other, onDisk: total(found, "others") };
    drawFiles(found);
    if (!document.hidden) scanIn(RESCAN_MILLISECONDS * (findings.text ? 1 : 5));
  }, delay);
}

const total = (files, what) => files.reduce((sum, file) => sum + file[what], 0);

function drawFiles(found) {
  const failed = found instanceof Error;
  findings.onDisk = failed || !findings.text ? null : total(found, "matches");
  verdict($("#disk-verdict"), findings.onDisk);
  redraw($("#files"), failed ? found.message : found, () =>
    failed ? h("li.error", {}, found.message) : found.toReversed().map(drawFile),
  );
  report();
}

function drawFile({ name, size: bytes, matches, split, excerpt }) {
  const [before, match, after] = excerpt;
  const tally = count(matches, "match", "matches") + (split ? `, ${split} across two pages` : "");
  return h(
    "li",
    {},
    h("div", {}, h("code", {}, name), matches > 0 && h("b", {}, tally), h("small", {}, size(bytes))),
    matches > 0 && h("samp", {}, before.slice(-14), h("mark", {}, match), after),
  );
}

function verdict(element, matches) {
  element.textContent = matches === null ? "" : matches ? count(matches, "match", "matches") : "Not found";
  element.classList.toggle("found", matches > 0);
}

function drawRequest() {
  if (!request) return report();
  const { body, at } = request;
  const raw = JSON.stringify(body, null, 2);
  const messages = body.messages ?? [];
  const tools = (body.tools ?? []).map((tool) => tool.function?.name ?? tool.name);
  const inMessages = messages.reduce((sum, message) => sum + matchesIn(textOf(message)), 0);
  findings.inRequest = findings.text ? Math.max(inMessages, matchesIn(raw)) : null;
  verdict($("#request-verdict"), findings.inRequest);
  $("#request-about").textContent = `Sent at ${clock(at, "medium")} to ${body.model}. It stays here until the next one.`;
  const turns = messages.map((message) => h("div.turn", {}, h("b", {}, message.role), h("pre", {}, marked(textOf(message)))));
  const list = fill(
    $("#request-body"),
    turns,
    tools.length > 0 && h("div.turn", {}, h("b", {}, "tools"), h("pre", {}, tools.join(", "))),
    h("details", {}, h("summary", {}, "The whole request as JSON"), h("pre", {}, marked(raw))),
  );
  const shown = $(".turn mark", list)?.closest(".turn") ?? turns.at(-1);
  if (shown) list.scrollTop = shown.offsetTop;
  report();
}

function textOf({ content, tool_calls: calls }) {
  const parts = Array.isArray(content) ? content.map((part) => part.text ?? `[${part.type}]`) : [content];
  const called = (calls ?? []).map((each) => `${each.function.name}(${each.function.arguments})`);
  return [...parts, ...called].filter(Boolean).join("\n");
}

/** The text cut at each match, with the matches at the odd places. */
function pieces(text) {
  const literal = findings.text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return literal ? text.split(new RegExp(`(${literal})`, "i")) : [text];
}

const matchesIn = (text) => (pieces(text).length - 1) / 2;
const withMasks = (text) => text.split(MASKED).map((piece, index) => (index % 2 ? h("span.masked", {}, piece) : piece));
const marked = (text) => pieces(text).flatMap((piece, index) => (index % 2 ? h("mark", {}, piece) : withMasks(piece)));
