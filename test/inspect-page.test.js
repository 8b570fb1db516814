// The page of ues inspect, in real Chromium.
import fs from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openVisualizer } from '../dist/index.js';
import { JournalWriter } from '../runtime/recording/journal-writer.ts';
import { builtCharts } from './models/statecharts-page.js';
import { launchChromium } from './support/chromium.js';
import { placeOf } from './support/journal.js';
import { chartFaults, pageFaults } from './support/legibility.js';
import { fullOnly } from './support/matrix.js';
import { Rendezvous } from './support/rendezvous.js';
import { missingProgram, testUnless } from './support/runners.js';
import { ADD, HALF, MATH, spec, withSample } from './support/sample.js';

const VIEWS = ['Charts', 'Messages', 'Timeline', 'Tests', 'Budget'];
let launched;
test.after(async () => (await launched)?.close());

/** Every test also shows that the page logs no error, and asks nothing of any other origin. */
function pageTest(name, body) {
  const run = withSample(async (sample) => {
    const visualizer = await openVisualizer({ root: sample.root });
    const browser = await (launched ??= launchChromium());
    const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
    const page = await context.newPage();
    page.setDefaultTimeout(30_000);
    const [origins, errors] = [new Set(), []];
    context.on('request', (request) => origins.add(new URL(request.url()).origin));
    page.on('console', (message) => errors.push(message.text())).on('pageerror', ({ message }) => errors.push(message));
    try {
      await body({ sample, page, open: () => page.goto(visualizer.url) });
      assert.equal([[...origins], errors], [[new URL(visualizer.url).origin], []]);
    } finally {
      await context.close();
      await visualizer.close();
    }
  });
  testUnless(missingProgram('chromium'), test, name, run);
}

const show = (page, view) => page.getByRole('tab', { name: view }).click();
const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
const isLit = (page, state) => page.locator(`[data-state="${state}"].active`).waitFor();
const says = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();

pageTest(
  'it attaches to a command that starts later, shows states change live, and replays them',
  async ({ sample, page, open }) => {
    const rendezvous = new Rendezvous(sample);
    sample
      .write({ ...MATH, [HALF]: spec("import { half } from '../src/math.js';", `half(1); await ${rendezvous.wait};`) })
      .commit();
    await open();
    await says(page, '[role=status]', 'waiting');
    const { done } = sample.start(['verify']);
    const running = await rendezvous.next();
    await isLit(page, 'working.testing.gates');
    await isLit(page, 'working.testing');
    await says(page, '[role=status]', 'live');
    await show(page, 'Messages');
    await says(page, '.message', /next.*waiting/);
    await show(page, 'Timeline');
    await says(page, '.span', new RegExp(`^${HALF}[\\d.]+ srunning`));
    await show(page, 'Charts');
    running.release();
    await isLit(page, 'pass');
    await says(page, '[role=status]', 'finished');
    assert.equal(await page.locator('.leaf.state.active').count(), 1);
    await done;
    rendezvous.close();

    await page.click('[data-chart=verifier]');
    await page.getByLabel('Step through').selectOption('this chart');
    await press(page, 'Start');
    await isLit(page, 'working.planning');
    await press(page, 'Next');
    await isLit(page, 'deferred');
    await page.keyboard.press('ArrowRight');
    await page.keyboard.press('ArrowRight');
    await isLit(page, 'working.locking');
    await says(page, '.now', 'planning → planned → locking');
    await page.keyboard.press('ArrowLeft');
    await isLit(page, 'working.planning');
    const slider = page.getByLabel('Step', { exact: true });
    await slider.fill(String((await slider.getAttribute('max')) - 1));
    await isLit(page, 'windingDown');
    await press(page, 'Play');
    await isLit(page, 'pass');

    // The next command's journal takes the place of this one.
    await page.keyboard.press('End');
    await sample.remove(HALF).replace('src/math.js', 'a + b', 'b + a').commit().cli(['verify']);
    await show(page, 'Tests');
    await says(page, '.verdict', '1 ran and 0 reused');
    assert.match(await page.locator('tbody').innerText(), new RegExp(`^passed\\s+${ADD}[^]*src/math.js`));
    await show(page, 'Timeline');
    for (const label of ['verification #', `CPU_HEAVY ${ADD}`]) await says(page, '.span', label);
  },
);

fullOnly(pageTest)(
  'hostile text stays text, secrets are absent, and no text overlaps',
  async ({ sample, page, open }) => {
    const markup = '<img src=x onerror=alert(1)><script>alert(2)</script>';
    const [printed, named] = ['Zq8vLm2Xw7Rt5Kd9Hs3B', 'Pn4cYe6Gu1Vb8Jf7Wa2T'];
    const file = `test/<img src=y onerror=alert(3)> ${named}.test.js`;
    const failing = `import { test } from 'node:test'; import fs from 'node:fs';
    test(${JSON.stringify(markup)}, () => { throw new Error(${JSON.stringify(markup)} + fs.readFileSync('.env.local', 'utf8')); });`;
    sample.write({ ...MATH, [file]: failing, '.env.local': `API_KEY=${printed}\nDB_PASSWORD=${named}\n` }).commit();
    const run = await (await sample.supervisor()).startRun({ task: 'Fix src/math.js', env: sample.env });
    await run.context();
    assert.is((await run.verify()).verdict, 'FAIL');

    await open();
    await show(page, 'Tests');
    await says(page, '.failure pre', markup);
    await says(page, 'td', 'test/<img src=y onerror=alert(3)> [REDACTED].test.js');
    await show(page, 'Budget');
    await says(page, '.cards', 'BALANCED');
    await says(page, '.cards', 'was FAST');
    await says(page, 'td', 'a failure');

    const { journal } = await sample.supervisor();
    const fed = await page.evaluate(
      (id) =>
        new Promise((resolve) =>
          new EventSource(`feed${location.search}&journal=${id}`).addEventListener('message', ({ data }) =>
            resolve(data),
          ),
        ),
      journal,
    );
    assert.match(fed, '"failure"');
    await page.getByLabel('Step through').selectOption('everything');
    for (const viewport of [
      { width: 1440, height: 900 },
      { width: 960, height: 600 },
    ]) {
      await page.setViewportSize(viewport);
      for (const view of VIEWS) {
        await show(page, view);
        await page.locator('main :is(svg, .row, tbody)').first().waitFor();
        assert.not.match(fed + (await page.content()), new RegExp(`${printed}|${named}`));
        assert.is(await page.locator('body :is(img, script)').count(), 0);
        assert.equal(await page.evaluate(pageFaults), [], `${view} at ${viewport.width}`);
      }
    }
  },
);

fullOnly(pageTest)('every chart is drawn whole, with no label over another', async ({ page, open }) => {
  await open();
  for (const { id, arrows } of builtCharts()) {
    await page.click(`[data-chart="${id}"]`);
    await page.getByRole('img', { name: `The ${id} chart` }).waitFor();
    assert.is(await page.locator('.label').count(), arrows.filter(({ labels }) => labels.length > 0).length);
    // Each shape of window gets another layout.
    for (const [width, height] of [
      [960, 1400],
      [2400, 600],
      [1440, 900],
    ]) {
      await page.setViewportSize({ width, height });
      await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
      assert.equal(await page.evaluate(chartFaults), [], `${id} at ${width} by ${height}`);
    }
  }
  await page.evaluate(() => document.querySelectorAll('svg text').forEach((text) => text.setAttribute('x', '-20')));
  assert.match((await page.evaluate(chartFaults)).join(), /outside the chart/, 'the check can fail');
});

fullOnly(pageTest)(
  'a long journal whose start is gone is shown with few elements, and can be stepped through',
  async ({ sample, page, open }) => {
    const place = placeOf(sample);
    const writer = new JournalWriter({ ...place, cores: 2, isOneShot: false });
    const move = {
      actor: 'governor',
      type: 'transition',
      chart: 'governor',
      instance: 'a',
      event: 'DRAIN',
      taken: [],
      status: 'active',
    };
    writer.write([{ ...move, atMs: 0, states: ['draining'] }]);
    const call = (id) => ({
      atMs: id,
      actor: 'verifier',
      type: 'message',
      id,
      to: 'workspace',
      method: `call${id}`,
      summary: { keys: id },
      durationMs: 0,
      outcome: 'ok',
    });
    for (let batch = 0; batch < 120; batch++)
      writer.write(Array.from({ length: 1000 }, (_, at) => call(batch * 1000 + at)));
    assert.not(fs.existsSync(`${place.stateFolder}/journals/${writer.id}.0.ndjson`));

    await open();
    await page.click('[data-chart=governor]');
    await isLit(page, 'draining');
    await page.getByLabel('Step through').selectOption('everything');
    await show(page, 'Messages');
    await says(page, '.message.current', 'call119999');
    await page.keyboard.press('PageUp');
    await says(page, '.message.current', 'call119989');
    await page.keyboard.press('Home');
    await says(page, '.now', 'earlier steps are no longer kept');
    assert.ok((await page.locator('body *').count()) < 1000);
  },
);

test.run();
