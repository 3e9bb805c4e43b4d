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
for (const [tab, expected] of [["After boxing", /New\(Particles\$Point\b/], ["Machine code", /\bret\b/]]) {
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

assert.ok(await page.locator("#profile").isHidden());
const profile = await open("particles-profile.html", { viewport: { width: 1280, height: 900 } });
const frames = profile.locator(".flames button");
const framesAtFirst = await frames.count();
await profile.getByLabel("Find a method").fill("Particle.move");
assert.match(await textOf(profile, ".legend"), /[\d.]+% match/);
await profile.locator(".flames .flagged.match").first().dispatchEvent("click");
assert.ok(await frames.count() < framesAtFirst, "a click zooms in");
assert.match(await textOf(profile, ".chosen"), /Particle\.move: [\d.]+%[^]*Point was allocated/);
assert.match(await textOf(profile, ".lines"), /position = new Point/);
assert.match(await textOf(profile, ".finding .kind"), /of the samples are at this line/i);
await profile.screenshot({ path: "profile.png" });
await profile.getByRole("button", { name: /^Code of/ }).first().click();
await profile.locator("details[open] .panel").waitFor();

const narrowProfile = await open("markup-profile.html", { viewport: { width: 420, height: 800 }, colorScheme: "dark" });
assert.match(await textOf(narrowProfile, ".lines"), /<\/script><img src=x/);
assert.equal(await narrowProfile.locator("img, b, i").count(), 0);
assert.ok(await narrowProfile.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "the profile is wider than the window");

await browser.close();
assert.deepEqual(problems, []);
