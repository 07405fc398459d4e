import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { dropFile, loadExamples, openConsole, pickGoal, press, see, train } from "./session.js";

const json = async (url) => (await fetch(url)).json();

test("order lines become named segments, which can be renamed, searched, retrained and rolled back", async (t) => {
  const { page, address } = await openConsole(t);
  await loadExamples(page);
  await train(page, "orders", "Segment customers");
  const model = `${address}/v1/models/orders-segments`;
  assert.equal(await page.locator(".group").count(), (await json(model)).params.k);
  assert.equal(await page.locator("canvas").count(), 2);

  await page.getByLabel("Name of segment 0").fill("Regulars");
  await Promise.all([page.waitForResponse(/projection/), page.keyboard.press("Enter")]);
  assert.equal((await json(`${model}/segments/0`)).name, "Regulars");

  await page.getByLabel("Customer id").fill("1028");
  await page.keyboard.press("Enter");
  await see(page, (await json(`${model}/customers/1028/recommendations`)).rows[0].name);
  const [saved] = await Promise.all([page.waitForEvent("download"), press(page, "Download CSV")]);
  assert.match(readFileSync(await saved.path(), "utf8"), /^id,segment,name.*Regulars/s);

  await press(page, "Retrain");
  await see(page, "Who moved");
  await press(page, "Make live");
  await see(page, "Version 2, live");
  await press(page, "Roll back to this");
  await see(page, "Version 1, live");
});

test("the alert rate changes what is flagged, and a row can be scored", async (t) => {
  const { page, address } = await openConsole(t);
  await loadExamples(page);
  await train(page, "payments", "Find anomalies");
  await see(page, /amount is .*, and typically/);
  await page.getByRole("slider").press("End");
  const { total } = await json(`${address}/v1/models/payments-anomaly/rows?where.p_value.lte=0.2`);
  await page.getByText(String(total), { exact: true }).waitFor();
  await press(page, "Predict");
  await see(page, '"p_value"');
});

test("clusters, labels, places, baskets and pictures each have their view", async (t) => {
  const { page } = await openConsole(t);
  await loadExamples(page);
  await train(page, "customers", "Cluster");
  await see(page, "Why 4");
  await train(page, "payments", "Predict a column", { "Column to predict": "chargeback" });
  await see(page, "Predicted 1");
  await see(page, "about the class 1");
  await train(page, "payments", "Predict a column", { "Column to predict": "amount" });
  await see(page, "Predicted against actual");
  await train(page, "orders", "Find basket rules");
  await see(page, "Also have");
  await train(page, "places", "Map places");
  const [zoomed] = await Promise.all([
    page.waitForRequest(/markers.*zoom=[5-9]/),
    page.locator(".marker:not(.single)").last().click(),
  ]);
  assert.equal((await zoomed.response()).status(), 200);
  await page.getByRole("link", { name: "Palette" }).click();
  await press(page, "Use the example");
  await page.getByAltText("After").waitFor();
  assert.equal(await page.locator(".swatches span").count(), 16);
});

test("hostile names and cells stay text, in the page and in the copied command", async (t) => {
  const { page, address } = await openConsole(t);
  const attack = "<img src=x onerror=alert(1)><b id=injected>'$(exit 1)";
  const rows = Array.from(
    { length: 90 },
    (_, i) => `${attack}/${i},${(i % 3) * 50 + (i % 7)},${attack}${i % 3},${i % 80},${i}`,
  );
  const csv = [`id,${attack},__proto__,lat,lon`, ...rows].join("\n");
  const assertOnlyText = async () => {
    assert.equal(await page.locator("#injected, img[src=x]").count(), 0);
    assert.ok((await page.locator("main").innerText()).includes(attack));
  };
  await dropFile(page, "<b>odd name.csv", csv);
  await see(page, "First rows");
  await assertOnlyText();
  for (const goal of ["Find anomalies", "Cluster", "Segment customers"]) {
    await train(page, "b-odd-name", goal);
    await assertOnlyText();
  }
  await page.getByLabel("Customer id").fill(`${attack}/7`);
  await page.keyboard.press("Enter");
  await see(page, "Similar customers");
  await assertOnlyText();
  await train(page, "b-odd-name", "Predict a column", { "Column to predict": "__proto__" });
  await assertOnlyText();

  await pickGoal(page, "b-odd-name", "Cluster");
  await page.getByText("Columns to learn from").click();
  await page.getByLabel(attack).check();
  await page.getByText("As curl").click();
  execSync(`${await page.locator("pre", { hasText: "curl" }).innerText()} -sS --fail --noproxy '*'`);
  assert.deepEqual((await json(`${address}/v1/models/b-odd-name-kmeans`)).features, [attack]);
});

test("an unreadable file names the option that mends it", async (t) => {
  const { page } = await openConsole(t);
  await dropFile(page, "Cafés (März).csv", Buffer.from("name,seats\nCafé,4\nBar,9\n", "latin1"));
  assert.match(await page.getByRole("alert").innerText(), /charset/);
  await page.getByLabel("charset").selectOption("windows-1252");
  await press(page, "Send again");
  await see(page, "First rows");
  await see(page, "Café");
  assert.match(page.url(), /datasets\/Cafes-Marz$/);
});

test("an algorithm that no goal lists gets one of its own", async (t) => {
  const { page } = await openConsole(t);
  await loadExamples(page);
  const rows = [
    { name: "segments", params: [] },
    { name: "brand_new", summary: "Does new things.", params: [] },
  ];
  await page.route("**/v1/algorithms*", (route) => route.fulfill({ json: { rows } }));
  await pickGoal(page, "customers", "Does new things.");
  await page.getByRole("heading", { name: "Brand new" }).waitFor();
});

test("a job can be canceled", async (t) => {
  const { page } = await openConsole(t);
  const line = (row) =>
    Array.from({ length: 30 }, (_, i) => Math.round(1e3 * Math.sin(row * (i + 1.3) ** 2))).join();
  await dropFile(page, "wide.csv", Array.from({ length: 60000 }, (_, row) => line(row)).join("\n"));
  await see(page, "First rows");
  await pickGoal(page, "wide", "Cluster");
  await page.getByText("More options").click();
  await page.getByLabel("K max").fill("2000");
  await press(page, "Train");
  await press(page, "Cancel");
  await see(page, "The job was canceled.");
});

test("a server with a key asks for it, on a narrow window too", async (t) => {
  const key = "a-key-that-is-long-enough";
  const { page } = await openConsole(t, { key, viewport: { width: 360, height: 700 }, colorScheme: "dark" });
  await page.locator("input[type=password]:focus").fill("wrong");
  await page.keyboard.press("Enter");
  await see(page, "The key is wrong");
  await page.getByLabel("Key", { exact: true }).fill(key);
  await page.keyboard.press("Enter");
  await loadExamples(page);
  await train(page, "customers", "Segment customers");
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await page.getByText("As curl").first().click();
  await see(page, "$KINDRED_API_KEY");
  assert.ok(!(await page.content()).includes(key));
});
