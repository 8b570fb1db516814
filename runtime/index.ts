export type { Censor, CensorOptions } from '../actors/observer/censor.ts';
export { findRoot } from '../actors/verifier/discovery/find-root.ts';
export type { Advice, AdvisorStatus, AdvisorTurn, Consultation } from '../machines/contracts/advisor.ts';
export type { Budget, BudgetReason, Profile } from '../machines/contracts/budget.ts';
export type { Access, HandOff } from '../machines/contracts/delegation.ts';
export type { Figure } from '../machines/contracts/figure.ts';
export type { Lookup, Pack, SearchResult, Stage } from '../machines/contracts/context.ts';
export { Fault, type FaultCode } from '../machines/contracts/fault.ts';
export type { LeaseClass, LeaseUsage } from '../machines/contracts/governor.ts';
export type { JournalEntry } from '../machines/contracts/journal.ts';
export type { Progress } from '../machines/contracts/observer.ts';
export type { ChatMessage, HostAdvisor, HostReply, ProviderState, TokenUsage } from '../machines/contracts/provider.ts';
export type { Presence, ResidentStatus } from '../machines/contracts/resident.ts';
export type { Account, Checkup, Diagnosis, Part, Status, TimeReport, Waste } from '../machines/contracts/review.ts';
export type { AgentResult, FinishedTurn, Phase, PlanCheck, RunRecord, Turn } from '../machines/contracts/run.ts';
export type { GateOutcome, SessionAnswer, SessionEvent, ToolCall } from '../machines/contracts/session.ts';
export type { UserSettings } from '../machines/contracts/settings.ts';
export type {
  Compaction,
  Diagnostics,
  FoundTools,
  Places,
  PrefixReport,
  Symbols,
  ToolInfo,
  ToolSurface,
  VerificationPlan,
} from '../machines/contracts/tools.ts';
export type {
  Failure,
  Location,
  Reason,
  ReasonCode,
  Shape,
  Verdict,
  VerifyResult,
} from '../machines/contracts/verdict.ts';
export type { Explanation, Exported, Imported, TestExplanation } from '../machines/contracts/verifier.ts';
export type { Advisor, AskOptions, LoginOptions } from './advisor.ts';
export { openCensor } from './censor.ts';
export { answerHook, initHost } from './hosts/calls.ts';
export type { HookOptions, HookReply } from './hosts/hooks/answer-hook.ts';
export type { InitOptions, Wiring } from './hosts/init/init-host.ts';
export { findResident, lookOnce, sessionOnce, verifyOnce, type Looks } from './once.ts';
export { createSupervisor, stayResident } from './open.ts';
export type { CallOptions, ImportOptions, SupervisorOptions, VerifyOptions, WhyOptions } from './options.ts';
export type { Inspector } from './recording/host-inspector.ts';
export type {
  AgentOptions,
  DelegateOptions,
  GrepOptions,
  ReadOptions,
  ReportOptions,
  RunOptions,
} from './run/options.ts';
export type { Run } from './run/run.ts';
export type {
  CompactOptions,
  EvidenceOptions,
  FindToolsOptions,
  PathOptions,
  SymbolOptions,
  ToolsOptions,
  ToolUse,
} from './run/tool-options.ts';
export { isDisabled } from './session/checkout.ts';
export type { PromptOptions, SessionOptions, StopOptions, ToolOptions } from './session/options.ts';
export type { Session, StopAnswer } from './session/session.ts';
export type { Supervisor } from './supervisor.ts';
export { startWorker } from './team/start-worker.ts';
export type { TeamWorker, WorkerEvent, WorkerOptions } from './team/worker.ts';
export type { Watch, WatchEvent, WatchOptions } from './watch.ts';
export { openVisualizer, type Visualizer, type VisualizerOptions } from './visualizer/open-visualizer.ts';
