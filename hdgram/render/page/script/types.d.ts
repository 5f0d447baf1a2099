// What `payload.py` hands to the script.

declare const hdgram: { vegaEmbed: any; style: string };

/** A place among the blobs. */
type Packed = number;
/** In pixels, from the top left of a plot unless said otherwise. */
type Point = [number, number];
type Box = { left: number; top: number; width: number; height: number };
/** The distinct texts of a column, and each row's place among them. */
type Column = { levels: Packed; codes: Packed };
/** For each stop of a morph, or else just one: a column per dimension, less the `centre`. */
type Positions = { stops: Packed[][]; centre: number[]; bits: number };

type CloudSpec = Positions & {
  /** Which table the rows are from, and the steps between their numbers in it. */
  origin: number;
  ids: Packed;
  /** JavaScript for one row: its steps, its place on the axes, and what shows its depth. */
  kernel: { lines: string[]; place: string[]; cues: Record<string, string> };
  fields: ({ title: string; searched?: boolean; axis?: number; isLog?: boolean } & Column)[];
  tick?: Packed;
  color?: Column & { swatches: string[]; legend: number };
  link?: Column;
  picture?: Column;
  /** Equally many for each row: a row's number plus one, or zero for none. */
  neighbors?: Packed;
  live?: { most_dots: number; dots: [number, number, boolean][] };
  looks?: Record<string, Packed>;
};

type LabelSpec = Positions & { name: string; size: number; texts: Packed; nudges: Point[] };

type PlotSpec = {
  number: number;
  /** Axes with one key zoom together. A domain runs from left to right, or from bottom to top. */
  axes: { key: number | null; isLog: boolean; domain: Point }[];
  /** The names of the signals that hold its projection and its time, if it has them. */
  basis: string;
  now: string;
  turns: boolean;
  pointable: boolean;
  cloud?: number;
  painted: number[];
  labels: LabelSpec[];
  seek: number[] | null;
  click?: { mark: string; signal: string; fields: string[] };
};

type Rules = {
  detail: number;
  most_cells: number;
  faintest: Point;
  quantile: number;
  rare_rows: number;
  unpicked: number;
  grey: number[];
  paper: number[];
  sides: Point[];
  most_labels: number;
  missing: string;
  rigid: string;
  font: string;
};

type Clock = { frames: number; seconds: number; tours: number[]; now?: string; times?: string[] };

type Payload = {
  spec: any;
  plots: PlotSpec[];
  clouds: CloudSpec[];
  blobs: { kind: string; data: string }[];
  legends: string[][];
  rules: Rules;
  theme: Record<string, string>;
  brushed: boolean;
  isolates: boolean;
  clock: Clock | null;
};

/** Where a cloud's rows are now. The arrays are shared, and last until the next is placed. */
type Placed = {
  x: Float32Array;
  y: Float32Array;
  fade?: Float32Array;
  growth?: Float32Array;
  nearness?: Float32Array;
};
/** For each row number of a table, whether the reader has picked it. Null if all are. */
type Mask = Uint8Array | null;
/** The rest of a gesture, in the chart's pixels. */
type Drag = { move: (at: Point, by: Point) => void; end?: () => void };
