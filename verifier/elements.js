// Making elements. All that comes from the file is added as text, never as markup.

import { escaped } from "./json.js";

export const visible = (text) =>
  String(text).replace(/(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu, escaped);
export const quoted = (text) =>
  make("code", `"${visible(String(text).replace(/["\\]/g, "\\$&"))}"`);
export const named = (name) => make("bdi", visible(name));

export function make(selector, ...children) {
  const [tag, className] = selector.split(".");
  const element = Object.assign(document.createElement(tag), className && { className });
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}
