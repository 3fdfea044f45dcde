import type { CheckFinding, CheckOptions, CheckResult } from '../check-api.ts';
import { ClusterTimeoutError } from '../failure.ts';
import { startBackend } from '../local-backend.ts';
import { Input } from './input.ts';
import { formatReport } from './report.ts';
import { settle } from './settings.ts';
import { planStrikes } from './strikes.ts';
import { nowMs } from './supervisor.ts';
import { CannotJudge, KeepsExiting, Stalled, Trial } from './trial.ts';
import { crashFinding, judge, stuckFinding } from './verdict.ts';
import { LoneProducer, Processor, type Workload } from './workloads.ts';

interface Outcome {
  readonly findings: readonly CheckFinding[];
  readonly reason?: string;
}

/** Adds the name of each fault that strikes to `faults`. */
async function strikeAll(trial: Trial, workload: Workload, faults: string[]): Promise<Outcome> {
  const { evidence, settings } = trial;
  settings.onProgress?.('Watching the application work, with no fault');
  await trial.application.start();
  await workload.begin();

  const strikes = planStrikes(evidence, settings.seed);
  for (const [index, strike] of strikes.entries()) {
    settings.onProgress?.(`Fault ${index + 1} of ${strikes.length}: ${strike.name}`);
    if (await strike.run(trial, workload)) faults.push(strike.name);
    await workload.recover();
    if (!settings.failFast) continue;
    await workload.catchUp(false);
    const findings = judge(evidence, true);
    if (findings.length > 0) return { findings, reason: 'The check ended at its first finding.' };
  }

  settings.onProgress?.('Waiting for the application to catch up');
  await workload.catchUp(true);
  return { findings: judge(evidence, true), ...(faults.length === 0 && { reason: 'No fault struck.' }) };
}

/** What has been stored twice or out of order stays so, however the check ends. */
function outcomeOf(error: unknown, { evidence }: Trial): Outcome {
  if (error instanceof Stalled)
    return {
      findings: [...judge(evidence, false), stuckFinding(evidence, error.durationMs)],
      reason: error.message,
    };
  if (error instanceof KeepsExiting)
    return { findings: [...judge(evidence, false), crashFinding(evidence)], reason: error.message };
  if (error instanceof CannotJudge)
    return { findings: judge(evidence, error.cause === 'silence'), reason: error.message };
  if (error instanceof ClusterTimeoutError)
    return { findings: judge(evidence, false), reason: `The check ran out of time. ${error.message}` };
  throw error;
}

export async function runCheck(options: CheckOptions): Promise<CheckResult> {
  const startMs = nowMs();
  const settings = settle(options);
  const input =
    settings.input === undefined ? undefined : { topic: settings.input, records: new Input(settings) };
  settings.onProgress?.(`Starting a cluster, with seed ${settings.seed}`);
  const backend = await startBackend(settings.cluster, { onWarning: settings.onProgress });
  const trial = new Trial(backend, settings, startMs + settings.timeoutMs);
  try {
    const faults: string[] = [];
    const workload = input ? new Processor(trial, input.topic, input.records) : new LoneProducer(trial);
    const outcome = await strikeAll(trial, workload, faults).catch((error: unknown) =>
      outcomeOf(error, trial),
    );
    const verdict =
      outcome.findings.length > 0 ? 'fail' : outcome.reason === undefined ? 'pass' : 'undecided';
    const result = {
      verdict,
      ...outcome,
      expect: settings.expect,
      seed: settings.seed,
      durationMs: Math.round(nowMs() - startMs),
      recordCount: trial.evidence.cases().length,
      faults,
      output: [...trial.application.lastLines],
    } as const;
    return { ...result, report: formatReport(result) };
  } finally {
    await trial.application.kill();
    await backend.close();
  }
}
