// Calls the public API, and spells each call for curl.

/** @typedef {Record<string, any>} Row A JSON object from the API. */
/** @typedef {{rows: Row[], total: number}} Page */

const KEY_ITEM = "kindred-key";

/** A refusal by the server, or the lack of any answer. */
export class Problem extends Error {
  /** @param {number} status @param {Row} fields */
  constructor(status, fields) {
    super(fields.detail ?? `The server answered with the status ${status}.`);
    this.status = status;
  }
}

const unreachable = () => new Problem(0, { detail: "The server cannot be reached. Is it still running?" });

/** The key lasts as long as the tab. @param {string} key */
export function setKey(key) {
  sessionStorage.setItem(KEY_ITEM, key);
}

/** @returns {Record<string, string>} */
function keyHeader() {
  const key = sessionStorage.getItem(KEY_ITEM);
  return key ? { Authorization: `Bearer ${key}` } : {};
}

/** A template tag that percent-encodes what is put in. @param {TemplateStringsArray} parts @param {(string | number)[]} values */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map((value) => encodeURIComponent(value).replaceAll("%40", "@")));
}

/** @param {string} method @param {string} url Below /v1/. @param {BodyInit} [body] */
export async function request(method, url, body) {
  const response = await fetch(`v1/${url}`, { method, body, headers: keyHeader() }).catch(() => null);
  if (!response) throw unreachable();
  if (!response.ok) throw new Problem(response.status, await response.json().catch(() => ({})));
  return response;
}

/** @param {string} method @param {string} url @param {unknown} [body] @returns {Promise<any>} */
export async function call(method, url, body) {
  const response = await request(method, url, body === undefined ? undefined : JSON.stringify(body));
  return response.status === 204 ? null : response.json();
}

/** @param {string} url */
export const get = (url) => call("GET", url);

/** @param {string} url @returns {Promise<Row[]>} */
export const getRows = async (url) => (await get(url)).rows;

/**
 * Only XMLHttpRequest tells how far an upload has come.
 * @param {string} url @param {Blob} file @param {(share: number) => void} onProgress @returns {Promise<Row>}
 */
export function upload(url, file, onProgress) {
  return new Promise((resolve, reject) => {
    const sender = new XMLHttpRequest();
    sender.open("PUT", `v1/${url}`);
    sender.responseType = "json";
    for (const [name, value] of Object.entries(keyHeader())) sender.setRequestHeader(name, value);
    sender.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    sender.onerror = () => reject(unreachable());
    sender.onload = () =>
      sender.status < 300
        ? resolve(sender.response)
        : reject(new Problem(sender.status, sender.response ?? {}));
    sender.send(file);
  });
}

/** @param {string} text */
export const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** The key itself is never shown. @param {string} url @param {string} [flags] */
export function curl(url, flags = "") {
  const key = sessionStorage.getItem(KEY_ITEM) ? '-H "Authorization: Bearer $KINDRED_API_KEY"' : "";
  return ["curl", key, shellWord(new URL(`v1/${url}`, location.href).href), flags].filter(Boolean).join(" ");
}

/** @param {unknown} body */
export const curlBody = (body) => `-d ${shellWord(JSON.stringify(body))}`;
