export * from "./browser.js";
export { conceal, type ConcealKey, revealBigint, revealUuid } from "./conceal.js";
