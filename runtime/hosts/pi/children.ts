import path from 'node:path';
import type { ExtensionContext } from '@earendil-works/pi-coding-agent';
import type { DelegateOptions } from '../../index.ts';
import { kindOf } from './calls.ts';

/** A child loads the extensions that its parent was started with, permission gates included, and trusts no more. */
const INHERITED = /^(?:-ne|--no-extensions|--no-mcp|-n?a|--(?:no-)?approve|--offline)$/;
/** Not `--api-key`: the present model may be another provider's. */
const INHERITED_WITH_VALUE = /^(?:-e|--extension|--agent-dir)$/;
const OURS_FOR_READERS = ['ues_code', 'ues_evidence', 'ues_tool_search', 'ues_delegate'];

function inheritedFrom(args: string[]): string[] {
  const options = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  return options.filter(
    (word, at) => INHERITED.test(word) || [word, options[at - 1] ?? ''].some((one) => INHERITED_WITH_VALUE.test(one)),
  );
}

/** This Pi again, with its present model and no tool that it lacks itself. None where Pi is a library in another program. */
export function childCommands(context: ExtensionContext, tools: string[]): Pick<DelegateOptions, 'agent' | 'reader'> {
  const { model, thinkingLevel = 'off' } = context;
  const [, script = '', ...args] = process.argv;
  if (process.title !== 'pi' || !model) return {};
  // The project may be trusted for this session only, and the guards must not depend on that.
  const extensions = [...inheritedFrom(args), '--extension', path.join(import.meta.dirname, 'pi.js')];
  const mind = ['--provider', model.provider, '--model', model.id, '--thinking', thinkingLevel];
  const command = [process.execPath, script, '--print', '--no-session', ...extensions, ...mind, '--tools'];
  const reading = tools.filter((tool) => kindOf(tool) === 'read' || OURS_FOR_READERS.includes(tool));
  return { agent: [...command, tools.join(',')], reader: [...command, reading.join(','), '--no-mcp'] };
}
