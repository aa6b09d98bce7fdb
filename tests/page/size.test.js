// A page of 5,000 steps of a 2,000-line function.

import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { test } from 'node:test';
import { inBrowsers, irstep, path, write } from './support.js';

// InstCombine makes each product a shift, and Reassociate undoes that.
const group = n => `  %loaded.${n} = load volatile i32, ptr %source, align 4
  %scaled.${n} = mul i32 %loaded.${n}, ${2 ** (2 + (n % 9))}
  %sum.${n} = add i32 %scaled.${n}, %bias
  store volatile i32 %sum.${n}, ptr %target, align 4\n`;
const body = Array.from({ length: 500 }, (_, n) => group(n)).join('');
write('f.ll', `define void @f(ptr %source, ptr %target, i32 %bias) {\n${body}  ret void\n}\n`);
irstep(`export f.ll -p ${Array(6).fill('instcombine,reassociate').join()} --noise --from 1 --to 5000 -o f.html`);

test('it takes under 3 MB', context => {
  const { size } = statSync(path('f.html'));
  context.diagnostic(`${size} bytes`);
  assert.ok(size < 3e6);
});

const STEPS = 100;
const FRAME = 1000 / 60;

/** Each step's time on the clock, in milliseconds, with the quickest first. */
async function step(page) {
  const times = [];
  while (times.length < STEPS) {
    times.push(await page.evaluate(() => {
      const start = performance.now();
      document.getElementById('next').click();
      // Asking for a size makes the browser lay the page out.
      return document.getElementById('code').scrollHeight && performance.now() - start;
    }));
  }
  return times.toSorted((one, other) => one - other);
}

/** The processor's mean time for a step's script, style and layout. Other programs add nothing to it. */
async function processorTime(page) {
  const session = await page.createCDPSession();
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  await step(page);
  const { metrics } = await session.send('Performance.getMetrics');
  const work = metrics.filter(({ name }) => /^(Script|RecalcStyle|Layout)Duration$/.test(name));
  return (1000 * work.reduce((sum, { value }) => sum + value, 0)) / STEPS;
}

inBrowsers((open, browser) => {
  test('a step is drawn in one frame', async context => {
    const tab = await open(`f.html#${5000 - STEPS}`);
    assert.ok((await tab.texts('#code .row')).length > 2000);
    // Firefox has only a clock, on which the quickest step is the one that a busy machine delays least.
    const time = browser === 'chrome' ? await processorTime(tab.page) : (await step(tab.page))[0];
    context.diagnostic(`${time.toFixed(1)} ms`);
    assert.equal(await tab.id(), '5000');
    assert.ok(time > 0 && time < FRAME);
  });
});
