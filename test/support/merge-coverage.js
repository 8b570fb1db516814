// Each thread leaves a report of most of a megabyte, and c8 holds all reports in memory. So a test file's become one.
import fs from 'node:fs/promises';
import path from 'node:path';
import monocart from 'monocart-coverage-reports';

const PROJECT = new URL('../..', import.meta.url).href;
const isOurs = (url) => url.startsWith(PROJECT) && !url.slice(PROJECT.length).includes('node_modules');

async function readReport(file) {
  try {
    return JSON.parse(await fs.readFile(file, 'utf8'));
  } catch {
    // Its process was killed as it wrote.
    return { result: [] };
  }
}

/** Replaces a folder of V8's reports with one report beside it. */
export async function mergeCoverage(folder) {
  const scripts = new Map();
  const sourceMaps = {};
  for (const name of await fs.readdir(folder).catch(() => [])) {
    const report = await readReport(path.join(folder, name));
    for (const script of report.result.filter(({ url }) => isOurs(url))) {
      const { url } = script;
      const { functions } = scripts.has(url) ? monocart.Util.mergeV8Coverage([scripts.get(url), script]) : script;
      scripts.set(url, { url, functions });
      sourceMaps[url] ??= report['source-map-cache']?.[url];
    }
  }
  await fs.writeFile(
    `${folder}.json`,
    JSON.stringify({ result: [...scripts.values()], 'source-map-cache': sourceMaps }),
  );
  await fs.rm(folder, { recursive: true, force: true });
}
