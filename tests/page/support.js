// Runs irstep in a scratch folder, and opens its pages in Chromium and Firefox.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, afterEach, before, describe } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import puppeteer from 'puppeteer-core';

const IRSTEP = process.env.IRSTEP ?? fileURLToPath(new URL('../../target/debug/irstep', import.meta.url));
const PROGRAMS = { chrome: ['chromium'], firefox: ['firefox-esr', 'firefox'] };

export const DESKTOP = { width: 1440, height: 900 };
export const PHONE = { width: 390, height: 780 };

const folder = mkdtempSync(join(tmpdir(), 'irstep-page-'));
process.on('exit', () => rmSync(folder, { recursive: true }));

export const path = name => join(folder, name);
export const write = (name, text) => writeFileSync(path(name), text);
write('config.toml', '');

export function irstep(words, code = 0) {
  const env = { ...process.env, IRSTEP_CONFIG: path('config.toml') };
  const ran = spawnSync(IRSTEP, words.split(' '), { cwd: folder, env, encoding: 'utf8', maxBuffer: 1 << 28 });
  assert.equal(ran.status, code, `irstep ${words}\n${ran.error ?? ran.stdout + ran.stderr}`);
  return ran.stdout;
}

export function launch(browser, isDark = false, hasScripts = true) {
  const search = PROGRAMS[browser].map(name => `command -v ${name}`).join(' || ');
  const chromium = [
    '--disable-gpu',
    '--disable-quic',
    '--disable-component-update',
    `--blink-settings=preferredColorScheme=${isDark ? 0 : 1}`,
    ...(process.getuid() === 0 ? ['--no-sandbox'] : []),
  ];
  return puppeteer.launch({
    browser,
    executablePath: execFileSync('sh', ['-c', search], { encoding: 'utf8' }).trim(),
    args: browser === 'chrome' ? chromium : [],
    extraPrefsFirefox: { 'layout.css.prefers-color-scheme.content-override': isDark ? 0 : 1, 'javascript.enabled': hasScripts },
    timeout: 180_000,
  });
}

/** Declares the same tests for each browser. An error in a page fails its test. */
export function inBrowsers(declare) {
  for (const name of process.env.BROWSERS?.split(' ') ?? Object.keys(PROGRAMS)) {
    describe(name, () => {
      let browser;
      const tabs = [];
      before(async () => (browser = await launch(name)));
      after(() => browser?.close());
      afterEach(async () => {
        for (const tab of tabs.splice(0)) {
          if (!tab.page.isClosed()) await tab.page.close();
          assert.deepEqual(tab.errors, []);
        }
      });
      const open = async (...how) => {
        tabs.push(await openTab(browser, ...how));
        return tabs.at(-1);
      };
      declare(open, name);
    });
  }
}

export async function openTab(browser, address, viewport = DESKTOP) {
  const page = await browser.newPage();
  const [file, id] = address.split('#');
  const [errors, requests] = [[], []];
  page.setDefaultTimeout(120_000);
  page.on('pageerror', error => errors.push(error.message));
  page.on('request', request => requests.push(request.url()));
  await page.setViewport(viewport);
  await page.goto(pathToFileURL(path(file)) + (id ? `#${id}` : ''));
  await page.waitForFunction(() => !document.getElementById('plain'));
  const settle = () => page.evaluate(() => new Promise(done => requestAnimationFrame(() => setTimeout(done))));
  return {
    page,
    errors,
    requests,
    settle,
    id: () => page.evaluate(() => location.hash.slice(1)),
    text: selector => page.$eval(selector, it => it.textContent),
    texts: selector => page.$$eval(selector, all => all.map(it => it.textContent)),
    async press(...keys) {
      for (const key of keys) await page.keyboard.press(key);
      await settle();
    },
    async click(selector, options) {
      await page.click(selector, options);
      await settle();
    },
    /** What Control-C puts on the clipboard. */
    async copy() {
      await page.evaluate(() => addEventListener('copy', event => {
        window.copied = event.defaultPrevented ? event.clipboardData.getData('text/plain') : String(getSelection());
      }, { once: true }));
      await page.keyboard.down('Control');
      await page.keyboard.press('c');
      await page.keyboard.up('Control');
      return page.evaluate(() => window.copied);
    },
  };
}
