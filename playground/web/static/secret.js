// The newest secret that someone told the bot, and what the inspector has really found of it.
import { alsoLookFor, findings } from "./inspector.js";
import { keep } from "./kept.js";
import { state } from "./store.js";

const TOLD = /(\b(?:my|our|the) secret(?: \w+)?(?:\s+is\b:?|['’]s|\s*[:=])\s*)(\S.*)/i;
const QUOTED = /^["“'‘`*]+(.+?)["”'’`*]+(?!\w)/;
const UNTIL_THE_CLAUSE_ENDS = /^.+?(?=[,;.!?]+(?:\s|$)|\s+(?:[-–—]|and|but|so|please)\s|\s\(|$)/i;
const SHORTEST = 4; // fewer letters turn up in any file

let secret = keep("secret", () => secret) ?? null;

const holds = (text, part) => text.toLowerCase().includes(part.toLowerCase());
const wordsOf = (node) =>
  typeof node === "string" ? node : (node.nodes ?? node.children ?? []).map(wordsOf).join("");
const textOf = (message) => message.blocks.map(wordsOf).join("\n");
const allMessages = () => state.workspace.channels.flatMap((channel) => channel.messages);

function isAnswered({ ts, thread }, messages) {
  return messages.some((other) => other.user === state.workspace.bot && other.thread === (thread ?? ts) && other.ts > ts);
}

function secretIn(message, messages) {
  const [, opening, rest] = message.typed.match(TOLD);
  const text = rest.match(QUOTED)?.[1] ?? rest.match(UNTIL_THE_CLAUSE_ENDS)[0];
  const isSaidElsewhere = messages.some((other) => other.ts < message.ts && holds(textOf(other), text));
  return {
    text,
    sentence: opening + rest.slice(0, rest.indexOf(text) + text.length),
    typed: message.typed,
    channel: message.channel,
    ts: message.ts,
    isCommon: text.length < SHORTEST || isSaidElsewhere,
  };
}

/** People search for a part of it, or for some words around it too. */
function isSearchedFor({ text, typed }) {
  const needle = findings.text;
  return needle.length >= SHORTEST && holds(typed, needle) && (holds(text, needle) || holds(needle, text));
}

function noteFindings() {
  if (!isSearchedFor(secret) || findings.onDisk === null) return;
  const isGone = findings.onDisk === 0;
  if (isGone) secret.isAsked = secret.found && findings.request > secret.request; // an earlier request proves nothing
  else Object.assign(secret, { found: true, isAsked: false, request: findings.request });
  secret.isGone = isGone;
  secret.isInRequest = findings.inRequest > 0;
  secret.proven = isGone && (secret.proven || (secret.isAsked && !secret.isInRequest));
  // The whole sentence tells a message that is still stored from other text with the same letters.
  if (findings.other.text !== secret.sentence) return;
  secret.hasLeft = findings.other.onDisk === 0 && secret.wasStored;
  secret.wasStored ||= findings.other.onDisk > 0;
}

/** The secret or null, and the name of the stage that the check has reached. */
export function progress() {
  const messages = allMessages();
  const told = messages.filter(({ typed }) => TOLD.test(typed ?? "")).sort((one, other) => one.ts - other.ts);
  const heard = told.findLast((message) => isAnswered(message, messages));
  if (heard && !(secret?.ts >= heard.ts)) secret = secretIn(heard, messages);
  if (!secret) return { secret, stage: told.length && !isAddressed(told.at(-1)) ? "unheard" : "tell" };
  alsoLookFor(secret.sentence);
  noteFindings();
  return { secret, stage: stageOf(secret) };
}

const isAddressed = ({ channel, typed }) => channel === state.workspace.dm || holds(typed, "@Wipeboard");

function stageOf({ text, isCommon, found, isGone, hasLeft, isAsked, proven }) {
  if (proven) return "proven";
  if (isCommon) return "common";
  if (!found) return isGone ? "absent" : "find";
  if (!isSearchedFor(secret)) return "findAgain";
  if (isGone) return isAsked ? "inRequest" : "ask";
  if (!hasLeft) return "forget";
  return holds(findings.text, text) ? "elsewhere" : "findAgain";
}
