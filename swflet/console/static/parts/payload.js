// Inputs, results and failures, made readable: unpacked, indented, with tracebacks as lines and pictures as pictures.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { number } from "../format.js";
import { toast } from "./notices.js";
import { later } from "./widgets.js";

const PNG = /^iVBORw0KGgo[\w+/=]+$/;
const MAX_SHOWN = 100_000;
const MAX_PICTURES = 24;

// JavaScript would round a long id, so numbers keep their own digits where the browser allows.
const exactNumbers = (_, value, context) =>
  typeof value === "number" && context ? JSON.rawJSON(context.source) : value;

function parsed(text) {
  try {
    return JSON.parse(text, exactNumbers);
  } catch {
    return undefined;
  }
}

function block(text) {
  const rest = text.length - MAX_SHOWN;
  const note = rest > 0 && `\n… and ${number(rest)} more characters. “Copy” takes them all.`;
  return h("pre", { tabindex: 0 }, text.slice(0, MAX_SHOWN), note);
}

function readable(text) {
  const value = parsed(text);
  if (value === undefined) return block(text);
  const trace = value?.trace ?? value?.stackTrace;
  const message = value?.message ?? value?.errorMessage ?? value?.error;
  if (trace && typeof message === "string") return [h("p.message", message), block([trace].flat().join(""))];
  const pictures = [];
  function liftPicture(key, member) {
    if (typeof member !== "string" || !PNG.test(member) || pictures.length === MAX_PICTURES) return member;
    const name = typeof this.name === "string" ? this.name : key;
    pictures.push(h("figure", h("img", { src: `data:image/png;base64,${member}`, alt: name }), h("figcaption", name)));
    return "(picture)";
  }
  const json = block(JSON.stringify(value, liftPicture, 2));
  return pictures.length ? [h("div.pictures", pictures), h("details", h("summary", "JSON"), json)] : json;
}

function viewer(label, text) {
  const body = h("div", readable(text));
  function toggleRaw({ target }) {
    const isRaw = target.ariaPressed !== "true";
    target.ariaPressed = isRaw;
    fill(body, isRaw ? block(text) : readable(text));
  }
  const copy = () => navigator.clipboard.writeText(text).then(() => toast("Copied."));
  const tools = [
    h("button.quiet", { type: "button", "aria-pressed": "false", onclick: toggleRaw }, "Raw"),
    navigator.clipboard && h("button.quiet", { type: "button", onclick: copy }, "Copy"),
  ];
  return h("section.payload", { "aria-label": label }, h("div.label", h("h3", label), tools), body);
}

/** `isCarried`: it is an input that one run handed to the next. */
export function payload(label, text, isCarried = false) {
  if (!text) return null;
  if (!text.startsWith('{"$')) return viewer(label, text);
  return later(api("readable", { text, isCarried }).then((answer) => viewer(label, answer.text)));
}
