// A sample under a watch, driven by its events alone.
import { EventEmitter, once } from 'node:events';
import * as assert from 'uvu/assert';

export class Watching {
  /** The `changed` of each verification that has begun. */
  causes = [];
  progress = [];
  results = [];
  #news = new EventEmitter();
  #idles = 0;
  #taken = 0;

  static async open(sample, options = {}) {
    const self = new Watching();
    self.sample = sample;
    self.watch = await (
      await sample.supervisor()
    ).watch({
      env: sample.env,
      onEvent(event) {
        if (event.type === 'verifying') self.causes.push(event.changed);
        if (event.type === 'idle') self.#idles++;
        self.#news.emit('news');
      },
      onProgress(progress) {
        self.progress.push(progress);
        self.#news.emit('news');
      },
      ...options,
    });
    self.done = (async () => {
      for await (const result of self.watch) {
        self.results.push({ ...result, executed: sample.takeRunLog() });
        self.#news.emit('news');
      }
    })();
    return self;
  }

  async until(isSo) {
    while (!isSo()) await once(this.#news, 'news');
  }

  /** The next verdict, with `executed`: the test files that really ran since the last one. */
  async expect(verdict) {
    await this.until(() => this.results.length > this.#taken);
    const result = this.results[this.#taken++];
    assert.is(result.verdict, verdict, `expected ${verdict}: ${JSON.stringify([result, this.causes], null, 2)}`);
    return result;
  }

  /** Waits until the watch has looked at the files as they are now, and has nothing left to do. Returns the last verdict. */
  async rest() {
    // The second time round, its look began after this call.
    for (let round = 0; round < 2; round++) {
      const idles = this.#idles;
      this.sample.write({ '.nudge': '' }).remove('.nudge');
      await this.until(() => this.#idles > idles);
    }
    this.#taken = this.results.length;
    return this.results.at(-1);
  }

  /** Asserts that nothing is verified any more, whatever `action` does. */
  async staysQuiet(action = () => {}) {
    const [taken, begun] = [this.#taken, this.causes.length];
    action();
    await this.rest();
    assert.equal([this.results.slice(taken), this.causes.slice(begun)], [[], []]);
  }
}
