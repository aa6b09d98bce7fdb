// What `data.rs` writes. The comments are there.

interface Data {
  title: string;
  about: string;
  notices: string[];
  functions: string[];
  machine: number[];
  registers: number;
  words: Word[];
  lines: [entity: number, words: number[], needs: number][];
  needs: number[][];
  definitions: [place: number, entity: number, text: string][];
  births: Record<number, [step: number | null, pass: string] | undefined>;
  drawn: [className: string, text: string][][];
  steps: Scene[];
  slides: Scene[];
}

type Extra = 'promise' | 'attachment' | 'debug';

interface Word {
  text: string;
  class: string;
  demangled?: string;
  value?: number;
  extra?: Extra;
}

interface Scene {
  id: string;
  name: string;
  run: number | null;
  pass: string;
  unit: string;
  caption: string;
  author: string;
  link?: string;
  tags: string[];
  why: string;
  title: string;
  note: string;
  value: number | null;
  labels: [entity: number, text: string][];
  results?: number[];
  values?: (Shown | null)[];
  summary: [mark: Mark, text: string][];
  named: number[];
  source: number | null;
  parts: Part[];
  panel: Drawing | null;
}

type Shown = [text: string, kind: string, hasRun: boolean];

type Mark = 'same' | 'added' | 'removed' | 'left' | 'arrived' | 'rewired';

interface Part {
  function: number | null;
  patch: [at: number, gone: number, come: number[]][];
  marks: [at: number, mark: Mark, line: number, partner: number | null, isCode: boolean][];
}

interface Drawing {
  title: string;
  wide: number[];
  narrow: number[];
}

// What the script makes of it.

interface Row {
  /** `null` for a gap or a fold. */
  line: number | null;
  mark: Mark;
  partner: number | null;
  /** It is a line of its function after the step. */
  isCode: boolean;
  part: Part;
  /** What the verifier says of it. */
  label?: string;
  /** What a run of its function gave it. */
  shown?: Shown;
  /** What a fold says of the lines that it stands for. */
  note?: string;
}

interface Look {
  hidden: Extra[];
  /** The value to mark. */
  value: number | null;
  /** The text of a search, in lower case. */
  sought: string;
}
