import en from "./en.js";
import zh from "./zh.js";

let current = localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh-CN" : "en");

export const language = () => current;

export function switchLanguage() {
  current = current === "en" ? "zh-CN" : "en";
  localStorage.setItem("language", current);
}

export const translations = () => (current === "en" ? en : zh);

export const number = (value) => value.toLocaleString(current);

// A phrase, with each {} replaced by the next value.
export function t(name, ...values) {
  const shown = values.map((value) => (typeof value === "number" ? number(value) : value));
  return translations().phrases[name].replaceAll("{}", () => shown.shift());
}
