// A tour, as a speaker and a reader use it.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { DESKTOP, PHONE, inBrowsers, irstep, write } from './support.js';

const TOURS = ['sroa', 'instcombine', 'tbaa', 'bpf-core', 'verifier'];
for (const tour of TOURS) irstep(`export --tour ${tour} -o ${tour}.html`);

const calls = Array.from({ length: 100 }, (_, n) => `  call void @g(i32 ${n})\n`).join('');
write('long.ll', `define internal void @f() {\n${calls}  ret void\n}\ndeclare void @g(i32)\n`);
write('long.toml', 'format = 1\nmodule = "long.ll"\npasses = "globaldce"\n[[stop]]\nwhere = "step:1"\n');
irstep('export long.toml -o long.html');

const sums = Array.from({ length: 30 }, (_, n) => `  %v${n} = add i32 %a, ${n}\n`).join('');
write('named.ll', `define void @f(i32 %a) {\n${sums}  ret void\n}\n`);
write('named.toml', 'format = 1\nmodule = "named.ll"\n[[stop]]\nat = "input"\nfunction = "f"\nlines = ["%v20 to %v21"]\nsource = true\n');
irstep('export named.toml -o named.html');

/** Goes through a whole tour, and gives the lines that were on screen and those that were cut off. */
async function play(tab) {
  const look = () => {
    const slide = document.getElementById('slide').getBoundingClientRect();
    const scrolls = document.getElementById('slides').classList.contains('flowing');
    const shown = [...document.querySelectorAll('#slide-words > *, #slide .row, #slide-picture > * > *')].filter(it => it.checkVisibility());
    const isCut = it => {
      const { bottom, right } = it.getBoundingClientRect();
      return right > slide.right + 1 || (!scrolls && bottom > slide.bottom + 1) || parseFloat(getComputedStyle(it).fontSize) < 11.5;
    };
    const count = document.getElementById('slide-count').textContent;
    const isLast = document.getElementById('slide-next').ariaDisabled === 'true';
    return [shown.map(it => it.textContent), shown.filter(isCut).map(it => `${count}: ${it.textContent}`), isLast];
  };
  const [seen, cut] = [[], []];
  for (;;) {
    const [lines, faults, isLast] = await tab.page.evaluate(look);
    seen.push(...lines);
    cut.push(...faults);
    if (isLast) return { seen, cut };
    await tab.page.keyboard.press('PageDown');
  }
}

inBrowsers((open, browser) => {
  test('a clicker turns the slides, and stops at both ends', async () => {
    const tab = await open('instcombine.html');
    const keys = [['PageUp', 1], ['PageDown', 2], [' ', 3], ['ArrowLeft', 2], ['Home', 1], ['Enter', 2], ['Backspace', 1]];
    for (const [key, slide] of keys) {
      await tab.press(key);
      assert.equal(await tab.id(), `slide-${slide}`, key);
    }
    await tab.click('#slide-title', { count: 2 });
    assert.equal(await tab.id(), 'slide-1');
    await tab.press('End', 'PageDown');
    assert.match(await tab.text('#slide-count'), /slide (\d+) of \1$/);
    await tab.click('#full-screen');
    await tab.page.waitForFunction(() => document.fullscreenElement);
  });

  test('a reader leaves a slide to explore, and returns to it', async () => {
    const tab = await open('instcombine.html#slide-2');
    const [step] = (await tab.text('#slide-place')).match(/Step \d+/);
    await tab.click('#explore');
    assert.ok((await tab.text('#place')).startsWith(`${step} `));
    await tab.press('n');
    assert.ok(!(await tab.text('#place')).startsWith(`${step} `));
    await tab.press('P');
    assert.equal(await tab.id(), 'slide-2');
    assert.ok(await (await tab.page.$('#slide-title')).isVisible());
  });

  test('nothing on a slide is cut off', async () => {
    for (const viewport of [DESKTOP, { width: 1024, height: 640 }, PHONE]) {
      for (const tour of TOURS) {
        const { seen, cut } = await play(await open(`${tour}.html`, viewport));
        assert.ok(seen.length > 30);
        assert.deepEqual(cut, [], `${tour} at ${viewport.width}`);
      }
    }
  });

  test('a rewrite that no screen holds is shown part by part', async () => {
    const tab = await open('long.html');
    assert.ok(await (await tab.page.$('#slide-summary')).isVisible());
    assert.match(await tab.text('#slide-summary'), /removed: 100\scall/);
    const { seen, cut } = await play(tab);
    assert.deepEqual(cut, []);
    for (let n = 0; n < 100; n++) assert.ok(seen.includes(`  call void @g(i32 ${n})`), `call ${n}`);
  });

  test('a stop shows the lines that it names, and its line of source', async () => {
    const tab = await open('named.html');
    assert.deepEqual((await tab.texts('#slide-code .row')).slice(1).filter(Boolean), ['0:', '  %v20 = add i32 %a, 20', '  %v21 = add i32 %a, 21']);
    assert.match(await tab.text('#slide-source'), /debug info/);
  });

  test('a swipe turns a slide', { skip: browser === 'firefox' && 'its driver cannot pretend to a touch screen' }, async () => {
    const tab = await open('instcombine.html', { ...PHONE, hasTouch: true, isMobile: true });
    const finger = await tab.page.touchscreen.touchStart(300, 200);
    await finger.move(100, 205);
    await finger.end();
    await tab.page.waitForFunction(() => location.hash === '#slide-2');
  });
});
