/** The command line's options. What is left out comes from the file's RUN line, then from its IR. */
export interface Options {
  triple?: string;
  cpu?: string;
  features?: string;
  /** The text of a machine description, in place of the one that ships for the target. Its semantics may follow it. */
  machine?: string;
  pass?: Pass;
  /** Which of the file's RUN lines to follow, from 1. */
  runLine?: number;
  /** Values for what a debug dump or a fragment leaves out. */
  assume?: Record<string, string>;
  /** The text of your compiler's output, which `trace` then observes instead of replaying. */
  after?: string;
  /** Only this function. */
  function?: string;
  /** Also sets `scavenger`, unless that is given. */
  walk?: Direction;
  scavenger?: Direction;
  excludeScavenged?: boolean;
  reserveSuperRegs?: boolean;
  carryFallback?: boolean;
  emergencySlots?: number;
  reserve?: string[];
}

export type Direction = "backward" | "forward";
export type Pass = "prologepilog" | "scavenger-test" | "postrapseudos";

/** Why there is no result. A rejected call's `Error` has these fields too. */
export interface Fault {
  /** `fatal`: LLVM itself fails here, and the message is llc's. */
  kind: "fatal" | "bad-input" | "unsupported";
  message: string;
  /** From 1. */
  location: { line: number; column: number } | null;
  /** Set if the fault is in the `after` of `check`. */
  inOutput?: true;
}

export interface Refusal {
  function: string;
  error: Fault;
}

export interface RunResult {
  /** The file's IR and every finished function, as llc reads them. */
  mir: string;
  functions: (
    | { function: string; mir: string; assumptions: Assumption[]; warnings: Warning[]; caveats: string[] }
    | Refusal
  )[];
}

/** A YAML key that LLVM does not have, or a sign that the text is from a release other than the replay's. */
export interface Warning {
  kind: "stray-key" | "unknown-opcode" | "unknown-register" | "other-release" | "later-passes";
  message: string;
  location: Fault["location"];
}

/** Something that a debug dump or a fragment leaves out. While one is `open`, llc's result may differ. */
export interface Assumption {
  name: string;
  value: string;
  choices: string[];
  why: string;
  basis: "chosen" | "inferred" | "guessed";
  open: boolean;
}

/** The same as `regscope trace` prints. */
export interface TraceResult {
  version: 1;
  functions: (Trace | InputOnly | Refusal)[];
}

/** A walk over an input that has neither a replay nor an output. */
export interface InputOnly extends Trace {
  /** Why there is no replay. */
  error: Fault;
  /** The command that captures the output. */
  capture: string;
}

/** The main fields. docs/trace.md has the rest. Numbers that name things are indices into these tables. */
export interface Trace {
  function: string;
  /** regscope's model; a compiler's input and output; or the input alone. */
  source: "replayed" | "observed" | "input-only";
  target: string;
  pass: Pass;
  switches: Required<Pick<Options, "walk" | "scavenger" | "excludeScavenged" | "reserveSuperRegs" | "carryFallback">>;
  /** The LLVM releases that ran it this way. Null for a what-if. */
  releases: string | null;
  registers: { name: string; units: number[]; reserved: string | null }[];
  blocks: { label: string; lines: number[]; liveIn: number[]; liveOut: number[]; since?: number }[];
  lines: Line[];
  requests: Request[];
  steps: Step[];
  /** Why the compile that the file came from may end differently. */
  caveats: string[];
  /** Left out if there is none. */
  warnings?: Warning[];
  outcome: { Ok: string } | { Err: Fault };
}

export interface Line {
  block: number;
  role: "original" | "address" | "spill" | "restore" | "prologue" | "epilogue" | "call-frame" | "expansion";
  sourceLine: number | null;
  /** Its text from each step on, oldest first. */
  versions: { since: number; opcode: string; text: string }[];
  removedAt: number | null;
}

export interface Request {
  parent: number | null;
  /** The line that needs the register. */
  asker: number;
  purpose: string;
  class: string;
  maySpill: boolean;
  search: Direction;
  candidates: { reg: number; verdict: Ruling; through?: number }[];
  winner: number | null;
  /** Set where the search does not explain an observed choice. */
  unconfirmed?: { found: number | null; findsFree: boolean };
  spill: { slot: number | null; restoreBefore: number | null } | null;
  askedAt: number;
  decidedAt: number;
}

export type Ruling =
  | { kind: "chosen" | "reserved" | "later-in-order" }
  | { kind: "operand" | "used-in-range" | "needed-sooner"; line: number }
  | { kind: "already-scavenged"; request: number; slot: number | null }
  | { kind: "live"; holder: "pristine" | "boundary" | { line: number } | { request: number } };

export interface Step {
  event: { kind: string; [field: string]: unknown };
  line: number | null;
  request: number | null;
  /** The register units that became live, and those that died. */
  gained: number[];
  lost: number[];
}

export interface CheckResult {
  functions: (({ function: string } & Report) | Refusal)[];
}

export interface Report {
  verdict: "sound" | "wrong" | "unverified";
  /** Whose result it is: regscope's own, the one in the same log, or the `after` that was given. */
  judged: "replay" | "log" | "given";
  /** The gravest first. */
  findings: Finding[];
  /** The rules that were not run in full. The verdict says nothing of those. */
  skipped: { rule: string; why: string }[];
}

export interface Finding {
  kind: string;
  severity: "wrong" | "unverified" | "caution" | "warning";
  register: string | null;
  writer: Site | null;
  reader: Site | null;
  message: string;
}

export interface Site {
  side: "input" | "output";
  block: number;
  index: number;
  line: number | null;
  text: string;
}

/** Replays the pass. Rejects if the text has no function or an option is invalid. */
export function run(mir: string, options?: Options): Promise<RunResult>;

/** Replays the pass and records every step. */
export function trace(mir: string, options?: Options): Promise<TraceResult>;

/** Checks `after`, which some llc made of `before`, or else a log's dump from after the pass, or else regscope's own result. */
export function check(before: string, after?: string | null, options?: Options): Promise<CheckResult>;

export interface RegScopeElement extends HTMLElement {
  /** The step on show, from 1. It is 0 until the element has loaded. */
  get step(): number;
  set step(step: number | "last" | "first-spill");
  /** How many steps the run has. */
  readonly steps: number;
}

declare global {
  interface HTMLElementTagNameMap {
    "reg-scope": RegScopeElement;
  }

  interface GlobalEventHandlersEventMap {
    stepchange: CustomEvent<{ step: number; steps: number }>;
  }
}
