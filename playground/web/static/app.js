// Lays the workspace out: the sidebar, the channel, its thread and App Home.
import { Composer } from "./composer.js";
import { $, h, icon, iconButton, redraw } from "./dom.js";
import { drawHint } from "./hint.js";
import { drawInspector, startInspector } from "./inspector.js";
import { avatar, drawMessages } from "./messages.js";
import { act, change, channelOf, go, onChange, personOf, send, state, toast, watch } from "./store.js";
import { drawHome, drawModal } from "./views.js";

const composers = { channel: new Composer($("#channel")), thread: new Composer($("#thread")) };

function drawSidebar({ channels, dm, people, user, model, modelHost }) {
  const place = (id, symbol, name) => {
    const onclick = () => {
      go(id);
      composers.channel.invite();
    };
    return h("button", { "aria-current": id === state.place && "page", onclick }, icon(symbol), name);
  };
  redraw($("#places"), [state.place, state.inspecting, dm], () => [
    h("h2", {}, "Channels"),
    channels.filter(({ id }) => id !== dm).map(({ id, name }) => place(id, "hash", name)),
    h("h2", {}, channelOf(dm).name),
    place(dm, "talk", "Messages"),
    place("home", "home", "App Home"),
    h("button.inspect", { "aria-pressed": `${state.inspecting}`, onclick: () => change({ inspecting: !state.inspecting }) }, "Inspector"),
  ]);
  const choice = (person) =>
    h(
      "label",
      {},
      h("input.unseen", { type: "radio", name: "user", checked: person.id === user, onchange: () => watch(person.id) }),
      avatar(person),
      person.name,
      h("small", {}, person.admin ? "Admin" : "Member"),
    );
  redraw($("#people"), people, () => [h("legend", {}, "You are"), people.filter(({ bot }) => !bot).map(choice)]);
  const code = (text) => h("code", {}, text);
  $("#model").classList.toggle("stand-in", !model);
  redraw($("#model"), model, () =>
    model
      ? [h("strong", {}, model), `Your messages go to this model at ${modelHost}.`]
      : [
          h("strong", {}, "Not a language model"),
          h("span", {}, "A few rules stand in for one. Set ", code("OPENAI_API_KEY"), " or ", code("OPENAI_BASE_URL"), " for a real model."),
        ],
  );
}

const titleOf = (channel) => (channel.id === state.workspace.dm ? channel.name : `#${channel.name}`);

function drawChannel(channel, { dm, prompts, bot }) {
  const isDm = channel.id === dm;
  const repliesTo = (root) => channel.messages.filter((message) => message.thread === root && !message.private).length;
  const messages = channel.messages
    .filter((message) => !message.thread || message.broadcast)
    .map((message) => ({ ...message, replies: repliesTo(message.ts) }));
  $("#channel-name").textContent = titleOf(channel);
  $("#channel-about").textContent = isDm ? "Direct message" : `Mention @${personOf(bot).name} to ask`;
  composers.channel.aim({ channel: channel.id }, `Message ${titleOf(channel)}`);
  const suggest = ({ title, message }) =>
    h("button.button", { title: message, onclick: () => send(message).catch((error) => toast(error.message)) }, title);
  redraw($("#prompts"), isDm && prompts, () => isDm && prompts.map(suggest));
  drawMessages($("#channel .messages"), messages, "Nothing here yet. What you say here stays in this conversation.");
}

const hasRoomForOnePane = () => getComputedStyle($("#channel")).getPropertyValue("--alone") !== "";

function drawThread(channel) {
  // On a narrow screen a thread covers its channel, where a receipt would go unseen.
  const borrows = hasRoomForOnePane();
  const isBorrowed = (message) => borrows && message.private && !message.thread && message.ts > state.threadSince;
  const messages = channel.messages.filter((message) => state.thread === (message.thread ?? message.ts) || isBorrowed(message));
  $("#thread-about").textContent = titleOf(channel);
  $("#working").hidden = !channel.working.includes(state.thread);
  $("#suspended").hidden = !channel.suspended.includes(state.thread);
  composers.thread.aim({ channel: channel.id, thread: state.thread }, "Reply");
  drawMessages($("#thread .messages"), messages, "This thread was deleted.");
}

/** The only moves that the page makes by itself. None takes a box away from someone who is writing in it. */
function followThread(channel) {
  const awaited = state.awaited?.ts;
  const reply = awaited && channel.messages.find(({ thread }) => thread === awaited);
  if (reply || channel.working.includes(awaited)) {
    const isWriting = composers.thread.hasFocus || (composers.channel.isInUse && hasRoomForOnePane());
    const isAnswer = !reply || reply.user === state.workspace.bot;
    if (isAnswer && !isWriting) Object.assign(state, { thread: awaited, threadSince: awaited });
    state.awaited = null;
  }
  if (!composers.thread.isInUse && !channel.messages.some(({ ts }) => ts === state.thread)) state.thread = null;
}

/** Screen readers hear each of the bot's messages once, when it is complete. */
function announce(channel) {
  const last = channel.messages.findLast(({ user, streaming }) => user === state.workspace.bot && !streaming);
  const blocks = last && $(`[data-ts="${last.ts}"] .blocks`);
  if (blocks) redraw($("#announcer"), last.ts, () => blocks.textContent);
}

onChange((workspace) => {
  const isFirst = !document.body.dataset.user;
  const channel = channelOf();
  const focused = document.activeElement;
  if (channel) followThread(channel);
  document.body.dataset.user = workspace.user;
  document.body.classList.toggle("inspecting", state.inspecting);
  $("#channel").hidden = !channel;
  $("#thread").hidden = !channel || !state.thread;
  $("#home").hidden = Boolean(channel);
  drawSidebar(workspace);
  if (channel) {
    drawChannel(channel, workspace);
    if (state.thread) drawThread(channel);
    announce(channel);
  } else drawHome(workspace.home);
  drawModal(workspace.modal);
  drawInspector(workspace);
  drawHint();
  // A pane that closed or was covered hands the focus to the one that is left.
  if (isFirst || (focused.closest("main") && focused.isConnected && !focused.offsetParent)) {
    composers[state.thread ? "thread" : "channel"].invite();
  }
});

const closeThread = () => go(state.place);
$("#thread header").append(iconButton("close", "Close thread", closeThread));
$("#thread").addEventListener("keydown", (event) => event.key === "Escape" && !event.defaultPrevented && closeThread());
$("#stop").onclick = () => act({ type: "stop", channel: state.place, ts: state.thread });

startInspector(drawHint);
watch(state.user);
addEventListener("resize", () => change());
