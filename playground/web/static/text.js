// Draws the trees that the server makes of Markdown and Slack's markup.
import { h } from "./dom.js";
import { channelOf, go, state, toast } from "./store.js";

const TAGS = new Set("blockquote br code em hr li ol p pre s strong table tbody td th thead tr ul".split(" "));

/** One of Block Kit's text objects. */
export const text = (object) => (object?.nodes ? object.nodes.map(draw) : object?.text);

function draw(node) {
  if (typeof node === "string") return node;
  const children = node.children.map(draw);
  if (node.tag === "a") return link(node.href, children);
  if (node.tag === "mention") return h("span.mention", {}, children);
  if (node.tag === "time") return h("time", { datetime: node.at }, date(new Date(node.at), node.format));
  if (/^h\d$/.test(node.tag)) return h("h3", {}, children);
  const element = h(TAGS.has(node.tag) ? node.tag : "span", { class: node.align, start: node.start }, children);
  return node.tag === "table" ? h("div.table", {}, element) : element;
}

const date = (at, format) =>
  format.replace(/\{(\w+)\}/g, (_, part) =>
    part.startsWith("time")
      ? at.toLocaleTimeString([], { timeStyle: part === "time" ? "short" : "medium" })
      : at.toLocaleString([], { dateStyle: "medium", timeStyle: part === "ago" ? "short" : undefined }),
  );

/** Links to the workspace's own messages and files stay in the page. */
export function link(href, children) {
  const path = href.startsWith(`${state.workspace.slackUrl}/`) ? href.slice(state.workspace.slackUrl.length) : "";
  const file = path.match(/^\/files-pri\/(\w+)/);
  if (file) return h("a", { href: `/files/${file[1]}`, download: true }, children);
  const [, channel, seconds, micros] = path.match(/^\/+archives\/(\w+)\/p(\d+)(\d{6})/) ?? [];
  if (!channel) return h("a", { href, target: "_blank", rel: "noreferrer" }, children);
  const onclick = (event) => {
    event.preventDefault();
    const message = channelOf(channel)?.messages.find(({ ts }) => ts === `${seconds}.${micros}`);
    if (message) go(channel, message.thread ?? message.ts);
    else toast("That message is deleted, or in a conversation that you are not in.");
  };
  return h("a", { href: "#", onclick }, children[0] === href ? "View message" : children);
}
