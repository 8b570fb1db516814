// A chat site on loopback, for real Chromium. A test scripts its answers, and sends it orders while a page is open.
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { ADVICE } from './advisor-server.js';

const PROGRAM = process.env.PATH.split(path.delimiter)
  .map((folder) => path.join(folder, 'chromium'))
  .find((file) => fs.existsSync(file));
/** Chromium spends half of its start on these pages of its own. */
const PRELOADED_PAGES = 'WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI';

/** Runs in the page. Like the real thing, it draws thinking and a code banner, and keeps only the last message. */
function chat() {
  const [list, box] = [document.querySelector('main'), document.querySelector('textarea')];
  async function submit() {
    const question = box.value;
    box.value = '';
    const body = JSON.stringify({ question, place: location.pathname, isAutomated: navigator.webdriver });
    const response = await fetch('/api/v0/chat/completion', { method: 'POST', body });
    if (!response.ok) return;
    history.replaceState(null, '', response.headers.get('x-place'));
    list.innerHTML = `<div class="ds-message"><div class="ds-think-content"><div class="ds-markdown">Let me think</div></div>
      <div class="ds-markdown"><div class="md-code-block-banner">json Copy</div><pre></pre></div></div>`;
    let received = '';
    for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
      const events = (received + piece).split('\n\n');
      received = events.pop();
      for (const { p, v } of events.map((event) => JSON.parse(event.slice('data: '.length)))) {
        if (p) list.querySelector('pre').parentElement.classList.add('whole');
        else list.querySelector('pre').append(v);
      }
    }
  }
  box?.addEventListener('keydown', (event) => event.key === 'Enter' && (event.preventDefault(), void submit()));
  document.querySelector('button')?.addEventListener('click', submit);
  new EventSource('/orders').onmessage = async ({ data }) => {
    if (data === 'forget') list.replaceChildren();
    if (data === 'move') history.replaceState(null, '', '/a/chat/s/another');
    if (data === 'sign out') history.replaceState(null, '', '/sign_in');
    if (data === 'redesign') box.remove();
    if (data === 'challenge') document.body.insertAdjacentHTML('beforeend', '<form id="challenge-form">Human?</form>');
    await fetch('/obeyed');
  };
}

const page = (body) =>
  `<!doctype html><meta charset="utf-8"><main></main>${body}<script>(${chat.toString()})()</script>`;
const COMPOSER = '<textarea></textarea><button>Send</button>';
const PAGES = {
  chat: page(COMPOSER),
  challenge: page(`<form id="challenge-form">Human?</form>${COMPOSER}`),
  redesigned: page('<div contenteditable>Ask</div>'),
  resumed: page(`<div class="ds-message"><div class="ds-markdown">An earlier answer</div></div>${COMPOSER}`),
};

/**
 * A step of the script is an object to answer with, or a function of `{ write, finish, response }`. The last repeats.
 * Write `profile()` to a file for `browserSiteProfile`.
 */
export async function startChatSite(script = [ADVICE]) {
  const news = new EventEmitter();
  const listeners = new Set();
  let steps = [...script];
  const site = {
    /** One of `PAGES`. */
    shows: 'chat',
    needsSignIn: false,
    /** Stands for the person: the sign-in page gives its cookie at once. */
    signsIn: false,
    loads: 0,
    questions: [],
    script: (...next) => void (steps = next),
    async asked(count = 1) {
      while (site.questions.length < count) await once(news, 'question');
    },
    /** Settles when the open page has done it. */
    async order(what) {
      while (listeners.size === 0) await once(news, 'listener');
      for (const listener of listeners) listener.write(`data: ${what}\n\n`);
      await once(news, 'obeyed');
    },
    profile: (changes) => ({
      name: 'Local chat',
      newChatUrl: site.url,
      composer: 'textarea',
      answer: '.ds-markdown',
      ignore: '.ds-think-content, .md-code-block-banner',
      finished: { requestPath: '/completion$', marker: '"v":"FINISHED"' },
      signInPath: '^/sign_in',
      challenge: '#challenge-form',
      ...changes,
    }),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
  const html = { 'content-type': 'text/html' };
  const routes = {
    '/'({ headers }, response) {
      site.loads++;
      if (site.needsSignIn && !headers.cookie) response.writeHead(302, { location: '/sign_in' }).end();
      else response.writeHead(200, html).end(PAGES[site.shows]);
    },
    '/sign_in'(_request, response) {
      const signedIn = { 'set-cookie': 'session=1; Max-Age=3600', refresh: '1; url=/' };
      response.writeHead(200, { ...html, ...(site.signsIn && signedIn) }).end('<textarea>Your name</textarea>');
    },
    '/orders'(_request, response) {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
      listeners.add(response.on('close', () => listeners.delete(response)));
      news.emit('listener');
    },
    '/obeyed': (_request, response) => response.end(() => news.emit('obeyed')),
    async '/api/v0/chat/completion'(request, response) {
      const asked = await json(request);
      const conversation = asked.place === '/' ? `/a/chat/s/${randomUUID()}` : asked.place;
      site.questions.push({ ...asked, conversation });
      news.emit('question');
      response.setHeader('content-type', 'text/event-stream').setHeader('x-place', conversation);
      const emit = (event) => response.write(`data: ${JSON.stringify(event)}\n\n`);
      const write = (v) => emit({ v });
      const finish = () => (emit({ p: 'response/status', o: 'SET', v: 'FINISHED' }), response.end());
      const step = steps.length > 1 ? steps.shift() : steps[0];
      if (typeof step === 'function') return step({ write, finish, response });
      for (const piece of JSON.stringify(step, null, 2).match(/.{1,20}/gsu)) {
        write(piece);
        await new Promise(setImmediate);
      }
      finish();
    },
  };
  const server = createServer((request, response) =>
    routes[request.url] ? routes[request.url](request, response) : response.writeHead(404).end(),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  site.url = `http://127.0.0.1:${server.address().port}/`;
  return site;
}

/** Writes a `chromium` into the folder: the real one, always headless, which can look up no name and notes each start. */
export function confineChromium(folder) {
  const starts = path.join(folder, 'starts');
  const script = `#!/bin/sh
    echo "$$ $*" >> '${starts}'
    for flag; do case $flag in --disable-features=*) disabled=\${flag#*=};; esac; done
    exec '${PROGRAM}' --headless --no-proxy-server '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' "$@" \\
      "--disable-features=$disabled,${PRELOADED_PAGES}"`;
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(starts, '');
  fs.writeFileSync(path.join(folder, 'chromium'), script, { mode: 0o755 });
  return () =>
    fs
      .readFileSync(starts, 'utf8')
      .split('\n')
      .filter(Boolean)
      .map((line) => ({ pid: Number.parseInt(line, 10), flags: line.split(' ').slice(1) }));
}
