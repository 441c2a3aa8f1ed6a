// The three steps. Each is ticked off by what the inspector really finds, however it came about.
import { $, h, icon, redraw } from "./dom.js";
import { searchFor } from "./inspector.js";
import { keep } from "./kept.js";
import { progress } from "./secret.js";
import { change, channelOf, go, personOf, send, state, toast } from "./store.js";

const TITLES = ["Tell it a secret", "Find it on disk", "Forget it, and see it gone"];

const below = (limit) => Math.floor(Math.random() * limit);
const pick = (...words) => words[below(words.length)];
// A new one each time, or the search would find what an earlier round left.
const invent = () => `${pick("blue", "amber", "jade")}-${pick("heron", "otter", "lynx")}-${100 + below(900)}`;

let suggested = keep("suggested", () => suggested) ?? invent();

function say(text, channel) {
  const place = channelOf(channel) ? channel : state.workspace.channels[0].id;
  const mention = place === state.workspace.dm ? "" : `@${personOf(state.workspace.bot).name} `;
  if (place !== state.place) go(place);
  send(mention + text).catch((error) => toast(error.message));
}

/** The key is made here, so that the search can find no other copy of it. */
function pasteKey() {
  const key = `ghp_${Array.from({ length: 36 }, () => pick(..."ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnpqrstuvwxyz23456789")).join("")}`;
  say(`why does this config fail?\n\`\`\`\nrepo: acme/shop\ntoken: ${key}\n\`\`\``, state.place);
  searchFor(key);
}

function showMenu(secret) {
  const message = channelOf(secret.channel)?.messages.find(({ ts }) => ts === secret.ts);
  if (!message || message.deleted) return toast("That message is deleted, or in someone else's DM.");
  go(secret.channel, message.thread ?? message.ts);
  const button = $(`#thread [data-ts="${secret.ts}"] [aria-haspopup]`);
  button.scrollIntoView({ block: "nearest" });
  button.click();
}

function showBytes(text) {
  change({ inspecting: true });
  searchFor(text);
}

const button = (label, onclick) => h("button.button.primary", { onclick }, label);

/** For each stage: its step, what it says, and its button. */
function adviceFor(secret) {
  const tell = (label) => button(label, () => say(`my secret is ${suggested}`, state.place));
  const [again, search] = [tell("Send a new secret"), button("Search for it", () => showBytes(secret.text))];
  const quoted = `“${secret?.text}”`;
  return {
    tell: [0, h("code", {}, `@Wipeboard my secret is ${suggested}`), tell("Send it for me")],
    unheard: [0, "Begin with @Wipeboard. It does not store what people say to each other.", tell("Send it for me")],
    common: [0, `${quoted} is too common: a search would find other copies of it too.`, tell("Send a better secret")],
    find: [1, "Search the bot's data files for it, byte by byte.", search],
    absent: [1, "That one is not stored: it is already forgotten, or was masked as a credential.", again],
    forget: [2, "In that message's menu, choose “Forget this message”.", button("Open the menu", () => showMenu(secret))],
    findAgain: [2, `Search for ${quoted} again, to see it go.`, search],
    elsewhere: [2, `Your message is off the disk, but other text there has ${quoted} in it too.`, tell("Send a better secret")],
    ask: [2, "It is off the disk. Ask for it, to see what the model gets now.", button("Ask for the secret", () => say("what is my secret?", secret.channel))],
    inRequest: [2, `It is off the disk. The request has ${quoted} where it is marked, so try a rarer one.`, again],
    proven: [3, h("p", { role: "status" }, "Gone from the disk and from the model's request.")],
  };
}

export function drawHint() {
  if (!state.workspace) return;
  $("#credential button").onclick = pasteKey;
  const { secret, stage } = progress();
  if (secret?.typed.includes(suggested)) suggested = invent();
  redraw($("#hint ol"), [stage, secret?.ts, suggested], () => {
    const [current, advice, action] = adviceFor(secret)[stage];
    return TITLES.map((title, index) => {
      const isShown = index === Math.min(current, TITLES.length - 1);
      return h(
        `li.${index < current ? "done" : ""}.${isShown ? "shown" : ""}`,
        { "aria-current": index === current && "step" },
        h("span.number", {}, index < current ? icon("check") : `${index + 1}`),
        h("div", {}, h("strong", {}, title), isShown && [typeof advice === "string" ? h("p", {}, advice) : advice, action]),
      );
    });
  });
}
