// Faults to plant in the source, each with a rule that it must be caught by.

const fault = (file, from, to) => ({ file, from, to });

export const PLANTED = {
  'no false PASS': [fault('machines/verifier.ts', "params: 'FAIL'", "params: 'PASS'")],
  'no false FAIL': [fault('machines/verifier.ts', 'hasFailure: false', 'hasFailure: true')],
  'a release runs everything': [fault('runtime/ask-verifier.ts', '    release,\n', '    release: false,\n')],
  'once the faults stop, the verdict is the truth': [
    fault('machines/verifier.ts', 'hasDoubt: false', 'hasDoubt: true'),
  ],
  'every call settles': [fault('runtime/kernel/kernel.ts', '(to === name && call.isDelivered)', 'false')],
  'a call fails only for a stated cause': [fault('runtime/supervisor.ts', 'if (!result) throw', 'if (result) throw')],
  'every lease is released': [
    fault('actors/advisor/consultation.ts', 'await using _lease = await', 'const _lease = await'),
  ],
  'processes stay within the cores': [fault('runtime/prepare.ts', 'cores: availableParallelism()', 'cores: 8')],
  'a source write overlaps nothing': [
    fault('machines/policy/dag.ts', 'running.every(({ effect }) => mayOverlap(effect, node.effect))', 'true'),
  ],
  'no process outlives its verification': [
    fault(
      'runtime/kernel/processes.ts',
      'async #endScope(name: string): Promise<void> {',
      'async #endScope(name) { return;',
    ),
  ],
  'the advisor has one writer at most': [
    fault(
      'actors/advisor/providers/host-completer.ts',
      'await host.ask({ messages }, signal)',
      '(await Promise.all([1, 2].map(() => host.ask({ messages }, signal))))[0]',
    ),
  ],
  'a profile never falls': [
    fault(
      'machines/run.ts',
      'budget: decideBudget(evidence, context.budget)',
      "budget: decideBudget({ ...evidence, isDeclaredHighRisk: evidence.lastFailure === 'none' && !('lastFailure' in news) })",
    ),
  ],
  'closing leaves nothing behind': [
    fault('runtime/kernel/processes.ts', 'await this.#watchdog.dismiss()', 'undefined'),
  ],
  'nothing is thrown uncaught': [
    fault(
      'actors/governor/actor.ts',
      "drain: () => chart.send({ type: 'DRAIN' })",
      "drain: () => void Promise.reject(new Error('planted'))",
    ),
  ],
  'only what is simulated is used': [
    fault('runtime/switchboard.ts', 'setMaxListeners(0, this.closed)', "require('node:dgram').createSocket('udp4')"),
  ],
};
