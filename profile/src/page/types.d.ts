// What the scripts read: `Data` in mod.rs, `Summary` in ../summary.rs, and a little of Plotly.

/** A whole number that may pass 2^53. */
type Count = string;
type Occupancy = "resident" | "busy" | "lanes";
type Activity = "procedures" | "queue_work" | "hand_over" | "idle";

interface Data {
  summary: Summary;
  heading: string;
  labels: string[];
  residencies: string[];
  track: string;
  workers: string;
  width: number;
  ends: number[];
  launchEnds: number[];
  capacity: number[];
  resident: number[];
  busy: number[];
  filled: number[];
  depths: number[][];
  map: number[][];
}

interface Summary {
  title: string;
  devices: { tracks: number[] }[];
  virtual_time: boolean;
  seconds: { run: number };
  occupancy: Record<Occupancy, number>;
  scheduler: Scheduler;
  procedures: ProcedureSummary[];
  graphs: Graph[];
  findings: { text: string; advice: string }[];
}

interface Scheduler extends Record<Activity, number> {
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
  lanes: number;
  seconds: number;
  share: number;
  mean_depth: number;
  peak_depth: number;
  histogram: { under_seconds: number; tasks: Count }[];
  spawns: { name: string; tasks: Count }[];
}

interface Procedure extends ProcedureSummary {
  index: number;
  label: string;
}

interface Graph {
  name: string;
  seconds: number;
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

interface Plot extends HTMLElement {
  layout: { xaxis: { range: [number, number] } };
  on(event: string, handler: (change: object) => void): void;
}

declare const Plotly: {
  react(id: string, traces: object[], layout: object, configuration: object): Promise<Plot>;
};
