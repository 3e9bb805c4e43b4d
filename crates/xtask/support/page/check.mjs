// Drives the report's page in Chromium, and leaves screenshots beside it.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const browser = await chromium.launch({ executablePath: process.argv[2], args: ["--disable-gpu", "--disable-quic"] });
/** @type {string[]} */
const problems = [];

/** @type {(name: string, options: object) => Promise<import("playwright-core").Page>} */
async function open(name, options) {
  const [page, url] = [await browser.newPage(options), pathToFileURL(name).href];
  page.on("pageerror", error => problems.push(error.message));
  page.on("console", message => problems.push(message.text()));
  page.on("request", request => request.url() === url || problems.push(`the page asks for ${request.url()}`));
  await page.goto(url);
  return page;
}

/** @type {(page: import("playwright-core").Page, selector: string) => Promise<string>} */
const textOf = (page, selector) => page.locator(selector).first().innerText();

const page = await open("particles.html", { viewport: { width: 1280, height: 900 } });
assert.match(await textOf(page, ".finding h3"), /Point was allocated [\d,]+ times/);
assert.match(await textOf(page, ".finding .here"), /position = new Point/);
assert.match(await textOf(page, "#layouts"), /Position position: reference/);
assert.ok(await page.locator(".track div").count() > 1);
const method = page.locator("details", { hasText: "Particle.move(float)" }).first();
await method.locator("summary").click();
assert.match(await method.locator(".panel").innerText(), /Point\.x .*inlined/);
await page.screenshot({ path: "light.png", fullPage: true });
for (const [tab, expected] of [["After boxing", /New\(Particles\$Point\)/], ["Machine code", /\bret\b/]]) {
  await method.getByRole("button", { name: tab }).click();
  assert.match(await method.locator(".panel").innerText(), expected);
}

const narrow = await open("markup.html", { viewport: { width: 420, height: 800 }, colorScheme: "dark" });
assert.match(await textOf(narrow, ".finding .here"), /<\/script><img src=x/);
assert.match(await textOf(narrow, ".finding h3"), /<i>&amp<b>! was allocated/);
assert.match(await textOf(narrow, ".finding"), /Work\.kept, which is not flat/);
assert.match(await textOf(narrow, "#summary"), /<\/code><img/);
assert.equal(await narrow.locator("img, b, i").count(), 0);
assert.ok(await narrow.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "the page is wider than the window");
await narrow.screenshot({ path: "dark.png", fullPage: true });

await browser.close();
assert.deepEqual(problems, []);
