// Values as people read them.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const percentage = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 });

/** @param {number} value */
export const number = (value) => (Math.abs(value) >= 100 ? whole : rounded).format(value);

/** It never rounds up to the whole. @param {number} share */
export const percent = (share) => (share >= 0.995 && share < 1 ? "over 99%" : percentage.format(share));

/** @param {number} count @param {string} thing */
export const counted = (count, thing) => `${whole.format(count)} ${thing}${count === 1 ? "" : "s"}`;

/** @param {string} instant */
export const time = (instant) =>
  new Date(instant).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

/** "min_samples" gives "Min samples". @param {string} name */
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/** Any JSON value. @param {unknown} value @returns {string} */
export function show(value) {
  if (value === null || value === undefined) return "–";
  if (typeof value === "number") return number(value);
  if (Array.isArray(value)) return value.map(show).join(", ");
  if (typeof value !== "object") return String(value);
  return Object.entries(value)
    .map(([name, part]) => `${name}: ${show(part)}`)
    .join(", ");
}
