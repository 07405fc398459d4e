// The real binary and a real browser, for one test.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { chromium } from "playwright-core";

const executablePath =
  process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
after(() => browser.close());

async function startServer(t, key) {
  const folder = mkdtempSync(`${tmpdir()}/kindred-`);
  const flags = ["serve", "--listen", "127.0.0.1:0", "--db", `${folder}/kindred.db`];
  const server = spawn(process.env.KINDRED_BINARY, flags, { env: key ? { KINDRED_API_KEY: key } : {} });
  t.after(async () => {
    server.kill();
    await once(server, "exit");
    rmSync(folder, { recursive: true });
  });
  for await (const line of createInterface(server.stderr)) {
    const address = /listening address="(.*)"/.exec(line)?.[1];
    if (!address) continue;
    server.stderr.resume();
    return address;
  }
  throw new Error("The server did not start.");
}

/** Opens the console. The test fails on any script error, breach of the policy, or request to another host. */
export async function openConsole(t, { key, ...contextOptions } = {}) {
  const address = await startServer(t, key);
  const page = await (await browser.newContext(contextOptions)).newPage();
  const faults = [];
  page.setDefaultTimeout(15000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on(
    "console",
    (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()),
  );
  page.on(
    "request",
    (request) =>
      request.url().includes(address) || /^data:/.test(request.url()) || faults.push(request.url()),
  );
  t.after(() => assert.deepEqual(faults, []));
  await page.goto(address);
  return { page, address };
}

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const see = (page, text) => page.getByText(text).first().waitFor();

export async function loadExamples(page) {
  await press(page, "Load the examples");
  await page.getByRole("link", { name: "places" }).waitFor();
}

export function dropFile(page, name, text) {
  return page
    .locator("input[type=file]")
    .setInputFiles({ name, mimeType: "text/csv", buffer: Buffer.from(text) });
}

export async function pickGoal(page, dataset, goal) {
  await page.evaluate((name) => (location.hash = `#/train/${name}`), dataset);
  await page.getByText(goal, { exact: true }).first().click();
}

export async function train(page, dataset, goal, choices = {}) {
  await pickGoal(page, dataset, goal);
  for (const [label, value] of Object.entries(choices))
    await page.getByLabel(label, { exact: true }).selectOption(value);
  await press(page, "Train");
  await page.getByRole("heading", { name: "Versions" }).waitFor();
}
