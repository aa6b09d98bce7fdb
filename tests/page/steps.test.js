// A page of steps, as a reader uses it.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { PHONE, inBrowsers, irstep, launch, openTab, path, write } from './support.js';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
const FUNCTION = '</script><script>window.ran=1</script>';
const VALUE = '<img src=x onerror=window.ran=1>';

const calls = Array.from({ length: 200 }, (_, n) => `  call void @use(i32 ${n})\n`).join('');
write('f.ll', `
define i32 @other(i32 %a) {
  %secret = mul i32 %a, 4
  ret i32 %secret
}
define i32 @f(i32 %a, i32 %b) {
${calls}  %r = mul i32 %a, 8
  call void @use(i32 %r)
  %q = udiv i32 %b, 16
  call void @use(i32 %q)
  %s = urem i32 %b, 64
  call void @use(i32 %s)
  ret i32 %r
}
declare void @use(i32)
`);
write('hostile.ll', `define i32 @"${FUNCTION}"(i32 %"]]><!--&amp;") {
  %"${VALUE}" = mul i32 %"]]><!--&amp;", 8
  ret i32 %"${VALUE}"
}`);
write('numbered.ll', `define i32 @f(ptr %0) {
  %2 = load i32, ptr %0
  %3 = sub i32 0, %2
  %4 = icmp slt i32 %2, 0
  %5 = select i1 %4, i32 %3, i32 %2
  %6 = mul i32 %5, 8
  %7 = load volatile i32, ptr %0
  %8 = xor i32 %6, %7
  ret i32 %8
}`);
irstep('export numbered.ll -p instcombine -o numbered.html');
irstep('export f.ll -p instcombine --function f -o f.html');
irstep('export hostile.ll -p instcombine -o hostile.html');
irstep('export --sample sroa -o sroa.html');
irstep('export --sample spill -o spill.html');
const SPILL = JSON.parse(irstep('log --sample spill --json --where adds:%stack.1').split('\n')[0]).step;
const log = irstep('log f.ll -p instcombine --function f --json').trim().split('\n').map(it => JSON.parse(it));
const [MUL, UDIV, UREM] = ['mul', 'udiv', 'urem'].map(word => String(log.find(it => it.summary.includes(word)).step));

const SAMPLES = ['scale', 'exceptions', 'iterator', 'bpf-core', 'tbaa'];
for (const sample of SAMPLES) {
  irstep(`record --sample ${sample} -o ${sample}.irtrace`);
  irstep(`export ${sample}.irtrace -o ${sample}.html`);
}

inBrowsers((open, browser) => {
  test('a link carries the number of its step, and every counter agrees', async () => {
    const tab = await open(`f.html#${UDIV}`);
    assert.notEqual(MUL, '1');
    assert.equal(await tab.text('#place'), `Step ${UDIV} · InstCombine on @f`);
    assert.equal(await tab.text('[aria-current] .number'), UDIV);
    assert.match(await tab.page.title(), new RegExp(`^Step ${UDIV} `));
    assert.match(await tab.text('#caption'), /udiv .* lshr/);
    assert.match(await tab.text('#byline'), /^by /);
    await tab.click(`#list a[href="#${MUL}"]`);
    assert.match(await tab.text('#caption'), /mul .* shl/);
    await tab.page.evaluate(() => (location.hash = '999'));
    await tab.settle();
    assert.match(await tab.text('#notices'), /Step 999 is not in this page/);
  });

  test('the whole function is there, with its change marked and in view', async () => {
    const tab = await open(`f.html#${MUL}`);
    const rows = await tab.texts('#code .row');
    assert.equal(rows.filter(row => row.includes('@use')).length, 203);
    assert.deepEqual(await tab.texts('#code del'), ['  %r = mul i32 %a, 8']);
    assert.deepEqual(await tab.texts('#code ins .changed'), ['shl', '3']);
    assert.ok(await (await tab.page.$('#code ins')).isIntersectingViewport());
    await tab.click('#fold');
    assert.deepEqual(await tab.page.$$eval('#code .fold', all => all.map(it => it.dataset.note)), ['197 lines']);
  });

  test('machine code is abbreviated, marks its registers, and is copied as it is', async () => {
    const tab = await open(`spill.html#${SPILL}`);
    const rows = await tab.texts('#code .row');
    assert.match(rows[0], /^# Machine code for function total/);
    assert.ok(rows.some(row => row.includes('<regmask>')) && !rows.includes('}'));
    await tab.click('#code ins [data-value]');
    assert.match(await tab.text('#status'), /^%\d+ · named on \d+ lines/);
    assert.ok((await tab.texts('#code .marked')).length > 1);
    await tab.page.evaluate(() => (navigator.clipboard.writeText = async text => (window.copied = text)));
    await tab.click('#copy');
    assert.match(await tab.page.evaluate(() => window.copied), /^# Machine code[^]*<regmask \$/);
  });

  test('each key that the help names does its job', async () => {
    const tab = await open('f.html');
    assert.match(await tab.text('#status'), /Step with ← →/);
    const keys = [['ArrowLeft', '0'], ['ArrowRight', MUL], ['n', UDIV], ['p', MUL], [']', 'result'], ['[', MUL],
      ['G', 'result'], ['n', 'result'], ['g', '0'], ['x', '0']];
    for (const [key, id] of keys) {
      await tab.press(key);
      assert.equal(await tab.id(), id, key);
    }
    await tab.press('?');
    assert.ok(await tab.page.$('#help[open]'));
    await tab.press('n', 'Escape');
    assert.equal(await tab.id(), '0');
    await tab.press('n', 'n', 'j');
    assert.match(await tab.text('#status'), /^%q /);
    await tab.press('k', 'o');
    assert.equal(await tab.id(), MUL);
    await tab.press('Escape');
    assert.deepEqual(await tab.texts('.marked'), []);
  });

  test('a double click selects a word and stays on the step', async () => {
    const tab = await open(`f.html#${MUL}`);
    await tab.click('#code ins .changed', { count: 2 });
    assert.equal(await tab.id(), MUL);
    assert.equal((await tab.copy()).trim(), 'shl');
  });

  test('a click on a value marks its uses and leads to the step that made it', async () => {
    const tab = await open(`f.html#${UREM}`);
    await (await tab.page.$$('#code [data-value]')).at(-1).click();
    assert.deepEqual(await tab.texts('#code .marked'), ['%r', '%r', '%r']);
    assert.equal(await tab.text('#status'), `%r · used on 2 lines · made by step ${MUL} (InstCombine)`);
    await tab.click('#status a');
    assert.equal(await tab.id(), MUL);
    await tab.page.evaluate(() => history.back());
    await tab.page.waitForFunction(id => document.getElementById('place').textContent.startsWith(`Step ${id}`), {}, UREM);
  });

  test('a search covers every step, and stepping keeps to its matches', async () => {
    const tab = await open('f.html');
    await tab.press('/');
    await tab.page.keyboard.type('AND i32 %b');
    assert.equal(await tab.text('#matches'), 'Found in 2 steps');
    await tab.press('Enter');
    assert.equal(await tab.id(), UREM);
    assert.deepEqual(await tab.texts('#code .found'), ['and', 'i32', '%b']);
    await tab.press('p');
    assert.equal(await tab.id(), UREM);
    await tab.press('Escape', 'p');
    assert.equal(await tab.id(), UDIV);
  });

  test('changed lines paste as lines of IR', async () => {
    const tab = await open(`f.html#${MUL}`);
    await tab.page.evaluate(() => {
      const rows = [...document.querySelectorAll('#code .row')];
      const last = rows[rows.indexOf(document.querySelector('#code ins')) + 1];
      getSelection().setBaseAndExtent(document.querySelector('#code del'), 0, last, last.childNodes.length);
    });
    assert.equal(await tab.copy(), '  %r = shl i32 %a, 3\n  call void @use(i32 %r)\n');
  });

  test('Copy IR quotes the numbers that no longer rise', async () => {
    const tab = await open('numbered.html#result');
    await tab.page.evaluate(() => (navigator.clipboard.writeText = async text => (window.copied = text)));
    await tab.click('#copy');
    write('copied.ll', await tab.page.evaluate(() => window.copied));
    assert.match(readFileSync(path('copied.ll'), 'utf8'), /%"\d+" = /);
    irstep('verify copied.ll');
  });

  test('a copied function is a module that LLVM reads, with the code of that step', async () => {
    const opcodes = text => text.match(/^ {2}(%("[^"]*"|\S+) = )?[a-z]+/gm)?.map(it => it.split(' ').at(-1));
    for (const sample of SAMPLES) {
      const tab = await open(`${sample}.html`);
      const steps = irstep(`log ${sample}.irtrace --json`).trim().split('\n').map(it => JSON.parse(it));
      // Between two passes the module is valid.
      const ends = steps.filter((step, at) => step.function && !step.noise && step.pass !== steps[at + 1]?.pass);
      const some = ends.filter((_, at) => at % Math.ceil(ends.length / 3) === 0).toReversed();
      for (const id of ['result', ...some.map(it => it.step), 0]) {
        await tab.page.bringToFront();
        await tab.page.evaluate(hash => (location.hash = hash), id);
        await tab.settle();
        await tab.page.evaluate(() => getSelection().selectAllChildren(document.getElementById('code')));
        const text = await tab.copy();
        write(`${sample}-${id}.ll`, text);
        irstep(`verify ${sample}-${id}.ll`);
        const whole = irstep(`show ${sample}.irtrace${id === 'result' ? '' : ` --at ${id}`}`);
        assert.ok(opcodes(whole).join().includes(opcodes(text).join()), `${sample} at ${id}`);
      }
    }
  });

  test('names stay text, and nothing is fetched', async () => {
    const tab = await open('hostile.html#1');
    await tab.click('#code ins [data-value]');
    assert.ok((await tab.text('#code')).includes(FUNCTION));
    assert.ok((await tab.text('#status')).includes(VALUE));
    const intruder = () => {
      document.body.append(Object.assign(document.createElement('script'), { text: 'window.ran = 1' }));
      return fetch('data:,').then(() => 'fetched', () => window.ran ?? 'refused');
    };
    assert.equal(await tab.page.evaluate(() => document.images.length), 0);
    assert.deepEqual(tab.requests.filter(url => !url.startsWith(pathToFileURL(path('hostile.html')))), []);
    assert.equal(await tab.page.evaluate(intruder), 'refused');
    // Firefox reports both refusals as errors.
    await tab.page.close();
    tab.errors = tab.errors.filter(error => !error.startsWith('Content-Security-Policy'));
  });

  test('on a phone the text is readable, nothing sticks out, and buttons step', async () => {
    const tab = await open('sroa.html#1', PHONE);
    const faults = () => [...document.querySelectorAll('#explorer *')]
      .filter(it => it.checkVisibility() && it.textContent.trim())
      .filter(it => parseFloat(getComputedStyle(it).fontSize) < 12 || it.getBoundingClientRect().right > innerWidth + 1)
      .map(it => it.outerHTML.slice(0, 80));
    assert.equal(await tab.text('#panel-title'), 'Alloca partitions');
    assert.deepEqual(await tab.page.evaluate(faults), []);
    await tab.click('#next');
    assert.equal(await tab.id(), '2');
    await tab.click('#toggle-list');
    await tab.click('#list a[href="#1"]');
    assert.equal(await tab.id(), '1');
    assert.ok(await (await tab.page.$('#code')).isVisible());
  });

  test('the colours follow the reader, and a screen reader is told what it needs', async () => {
    const dark = await launch(browser, true);
    try {
      const papers = [];
      for (const tab of [await open('sroa.html#1'), await openTab(dark, 'sroa.html#1')]) {
        papers.push(await tab.page.$eval('html', it => getComputedStyle(it).backgroundColor));
        await tab.page.evaluate(AXE);
        const { violations } = await tab.page.evaluate(() => window.axe.run());
        assert.deepEqual(violations.map(it => `${it.id}: ${it.nodes[0].html} ${it.nodes[0].failureSummary}`), []);
        assert.ok(await tab.page.$('[aria-live] #caption'));
      }
      assert.deepEqual(papers, ['rgb(253, 253, 251)', 'rgb(20, 23, 30)']);
    } finally {
      await dark.close();
    }
  });

  test('with scripts off the steps are plain diffs', async () => {
    const plain = await launch(browser, false, false);
    try {
      const page = await plain.newPage();
      if (browser === 'chrome') await page.setJavaScriptEnabled(false);
      await page.goto(`${pathToFileURL(path('f.html'))}#${MUL}`);
      const text = await page.evaluate(() => document.body.innerText);
      assert.ok(text.includes('-  %r = mul i32 %a, 8\n+  %r = shl i32 %a, 3\n') && !text.includes('Copy IR'), text);
      assert.match(await page.evaluate(() => document.querySelector(':target').textContent), new RegExp(`^Step ${MUL} `));
    } finally {
      await plain.close();
    }
  });
});
