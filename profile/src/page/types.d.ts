// What the scripts read: `Data` in mod.rs, `Summary` in ../summary.rs and ../figures.rs, and a little of Plotly.

/** A whole number that may pass 2^53. */
type Count = string;

interface Data {
  summary: Summary;
  heading: string;
  labels: string[];
  residencies: string[];
  verdict: string;
  ownCode: number | null;
  terms: { hasWarps: boolean; workers: string; track: string };
  ends: number[];
  launchEnds: number[];
  steady: { start: number; end: number }[];
  capacity: number[];
  resident: number[];
  busy: number[];
  working: number[];
  depths: number[][];
  map: number[][];
}

interface Summary {
  title: string;
  devices: { load: number; tracks: number[] }[];
  virtual_time: boolean;
  seconds: { run: number };
  occupancy: Record<"resident" | "busy" | "lanes" | "filled", number>;
  scheduler: Scheduler;
  procedures: ProcedureSummary[];
  graphs: Graph[];
  findings: { text: string; advice: string }[];
}

interface Scheduler extends Record<"procedures" | "queue_work" | "hand_over" | "idle", number> {
  in_procedures: number | null;
  spills: Count;
  hand_overs: Count;
  hand_over_seconds: number;
  ramp_up_seconds: number;
  tail_seconds: number;
  launches: Count;
  bytes_copied: Count;
}

interface ProcedureSummary {
  name: string;
  graph: string;
  tasks: Count;
  batches: Count;
  threads: number;
  filled: number;
  divergence: number | null;
  scheduling: number | null;
  seconds: number;
  share: number;
  mean_depth: number;
  peak_depth: number;
  histogram: { under_seconds: number; tasks: Count }[];
  spawns: { name: string; tasks: Count }[];
  spans: { name: string; entries: Count; share: number | null }[];
  counters: { name: string; total: Count }[];
  code: { registers: number; frame_bytes: number; instructions: number } | null;
}

interface Procedure extends ProcedureSummary {
  index: number;
  label: string;
}

interface Graph {
  name: string;
  seconds: number;
  registers: number;
  code: { local_bytes: number; spilled_bytes: number | null; bytes: number | null } | null;
  block_warps: number;
  shared_bytes: number;
  shared_memory: { purpose: string; procedure: string | null; bytes: number }[];
}

interface Spawn {
  parent: Procedure;
  child: Procedure;
  tasks: Count;
}

type Child = Node | string;
/** A part of a bar. */
type Part = [share: number, colour: string, text?: string];
/** The columns that a step of the view overlaps. */
type Weights = [column: number, weight: number][];
/** A track's main procedure in a step, and its busy share. */
type MapCell = { main: number; busy: number };

/** A line of the timeline, with a value for each step. */
type Curve = { name: string; fill: string; values: (number | null)[] };
/** A column of a table. A cell is `null` if its figure was not measured. */
type Column<Row> = [name: string, meaning: string, cell: (row: Row) => Child | null];

/** The positions of a chart that the keyboard steps through. */
interface Cursor {
  label: string;
  length: number;
  describe(position: number): string;
  hover(position: number): void;
  /** Further keys, each of which gives the new position, and a sentence on them. */
  keys?: Record<string, (position: number) => Promise<number>>;
  help?: string;
}

interface Plot extends HTMLElement {
  layout: { xaxis: { range: [number, number] } };
  on(event: string, handler: (change: object) => void): void;
}

declare const Plotly: {
  react(id: string, traces: object[], layout: object, configuration: object): Promise<Plot>;
  Fx: { hover(id: string, place: object, subplot?: string): void; unhover(id: string): void };
};
