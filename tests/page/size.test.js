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

inBrowsers(open => {
  test('a step is drawn in one frame', async context => {
    const tab = await open('f.html#4900');
    assert.ok((await tab.texts('#code .row')).length > 2000);
    const times = [];
    for (let step = 0; step < 100; step++) {
      times.push(await tab.page.evaluate(() => {
        const start = performance.now();
        document.getElementById('next').click();
        // Asking for a size makes the browser lay the page out.
        return document.getElementById('code').scrollHeight && performance.now() - start;
      }));
    }
    assert.equal(await tab.id(), '5000');
    // A busy machine only ever adds time, so the quicker steps tell what the page costs.
    const sorted = times.toSorted((one, other) => one - other);
    context.diagnostic(`${sorted[25].toFixed(1)} ms at the lower quartile, ${sorted[50].toFixed(1)} ms at the median`);
    assert.ok(sorted[25] < 1000 / 60);
  });
});
