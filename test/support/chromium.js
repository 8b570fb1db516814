import fs from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';

const FLAGS = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];

export function launchChromium() {
  const programs = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, 'chromium'));
  return chromium.launch({ executablePath: programs.find((file) => fs.existsSync(file)), args: FLAGS });
}
